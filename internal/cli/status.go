package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kguard/config"
	"kguard/internal/cluster"
	"kguard/internal/escape"
	"kguard/internal/evidence"
	"kguard/internal/probe"
	"kguard/internal/status"
	"kguard/internal/store"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say whether it is safe to run Terraform here",
		Long: `Shows this directory's root, its intent, the verdict on the current context, and
which contexts are guarded and alive. It never prompts and runs no other program.`,
		Args: cobra.NoArgs,
	}
	explicit, output := kubeconfigFlag(cmd), outputFlag(cmd)
	short := cmd.Flags().Bool("short", false, "one line for a shell prompt, with no network")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sources, err := sourcesHere(*explicit)
		if err != nil {
			return err
		}
		sources.Offline, sources.Cached = *short, *short
		report, err := status.Gather(cmd.Context(), sources)
		switch {
		case err != nil:
			return err
		case *output == "json":
			return printJSON(report)
		case *short:
			printShort(report.Foremost())
		default:
			printSummary(report)
			printContexts(report.Contexts)
		}
		return nil
	}
	return cmd
}

// sourcesHere is the evidence that a run started in this directory would meet.
func sourcesHere(kubeconfig string) (evidence.Sources, error) {
	settings, err := config.Load()
	return evidence.Sources{Settings: settings, Store: store.Open(), Dir: ".", Kubeconfig: kubeconfig}, cmp.Or(err, mustExist(kubeconfig))
}

func printShort(c *status.Current) {
	if c == nil {
		return
	}
	var marks []string
	switch {
	case c.Refusal != nil:
		marks = append(marks, string(c.Refusal.Reason))
	case c.Answer == status.Safe:
		marks = append(marks, "ok")
	case c.Answer == status.Unverified, c.Answer == status.Undecided:
		marks = append(marks, string(c.Answer))
	}
	if !c.Guarded {
		marks = append(marks, "unguarded")
	}
	say("%s", strings.Join(append([]string{escape.Prompt(c.Context)}, marks...), " "))
}

func printSummary(r status.Report) {
	root := "none: this directory is not a Terraform root"
	if r.Root != nil {
		state := r.Root.Backend + " state"
		if !r.Root.StateAsOf.IsZero() {
			state += ", as read at " + r.Root.StateAsOf.Local().Format(time.DateTime)
		}
		root = fmt.Sprintf("%s (workspace %s, %s)", r.Root.Dir, r.Root.Workspace, state)
	}
	rows := [][]cell{cells(plain, "root", root), cells(plain, "intent", fmt.Sprintf("rule %d, %s", r.Intent.Rule, r.Intent.Source))}
	for _, c := range r.Intent.Clusters {
		rows = append(rows, cells(plain, "", c.Label()+"  "+cmp.Or(c.Server, c.ARN)+"  "+c.Source))
	}
	if r.Mode != config.Enforce {
		rows = append(rows, []cell{{"mode", plain}, {string(r.Mode) + ": nothing is refused", yellow}})
	}
	rows = append(rows, currentRows("context", r.Current)...)
	if r.ProviderCurrent != nil {
		rows = append(rows, currentRows("providers", r.ProviderCurrent)...)
	}
	for _, p := range r.Providers {
		own := currentRows("provider", &p.Current)
		own[0][1].text = fmt.Sprintf("%s uses context %s of %s", p.Provider, p.Context, p.Kubeconfig)
		if !p.Guarded {
			own = append(own, []cell{{}, {"it is not guarded; see " + escape.Command("kguard", "install", "--kubeconfig", p.Kubeconfig), yellow}})
		}
		rows = append(rows, own...)
	}
	for _, warning := range r.Warnings {
		rows = append(rows, []cell{{"warning", plain}, {warning, red}})
	}
	printTable(os.Stdout, append(rows, daemonRows(r.Daemon)...))
}

func daemonRows(d status.Daemon) [][]cell {
	state := "not running"
	if d.Running {
		state = fmt.Sprintf("running (pid %d)", d.PID)
	}
	if d.Last != nil {
		state += fmt.Sprintf("; last %s %s at %s", d.Last.Action, d.Last.Subject, d.Last.Time.Local().Format(time.DateTime))
	}
	rows := [][]cell{cells(plain, "daemon", state)}
	for _, w := range d.Warnings {
		rows = append(rows, []cell{{}, {fmt.Sprintf("a run is at work in %s, and context %s would be refused (%s)", w.Root, w.Context, w.Reason), red}})
	}
	for _, problem := range d.Problems {
		rows = append(rows, []cell{{}, {problem, yellow}})
	}
	return rows
}

func currentRows(title string, c *status.Current) [][]cell {
	if c == nil {
		return [][]cell{cells(plain, title, "none is current")}
	}
	var answer cell
	switch c.Answer {
	case status.Safe:
		answer = cell{"safe: this cluster is intended", green}
	case status.Unchecked:
		answer = cell{"unchecked: any live cluster gets a token", yellow}
	case status.Undecided:
		answer = cell{"undecided: the run's first request will be judged", yellow}
	case status.Unverified:
		answer = cell{"unverified: it passes as this root's first use; to confirm it: kguard pin --add " + escape.Operand(c.Context), yellow}
	case status.Undefined:
		answer = cell{"KUBE_CONFIG_PATH and KUBE_CTX give providers no context", yellow}
	case status.Refused:
		answer = cell{fmt.Sprintf("refused (%s): %s", c.Refusal.Reason, c.Refusal.Summary), red}
	case status.Unsafe:
		answer = cell{fmt.Sprintf("unsafe, and not guarded (%s): %s", c.Refusal.Reason, c.Refusal.Summary), red}
	}
	rows := [][]cell{cells(plain, title, c.Context), {{"verdict", plain}, answer}}
	if c.Refusal != nil {
		for _, remedy := range c.Refusal.Remedies {
			if remedy.Command != "kguard status" {
				rows = append(rows, cells(plain, "", remedy.Purpose+": "+cmp.Or(remedy.Command, remedy.Advice)))
			}
		}
	}
	return rows
}

func printContexts(contexts []status.Context) {
	if len(contexts) == 0 {
		return
	}
	rows := [][]cell{cells(bold, "", "CONTEXT", "CLUSTER", "ENDPOINT", "GUARDED")}
	for _, c := range contexts {
		mark, guarded := "", cell{"yes", green}
		if c.Current {
			mark = "*"
		}
		if !c.Guarded {
			guarded = cell{"no: " + c.Unguarded, yellow}
		} else if c.SameAs != "" {
			guarded = cell{"partly: it cannot be told apart from " + c.SameAs, yellow}
		}
		rows = append(rows, []cell{{mark, bold}, {c.Name, plain}, {cmp.Or(c.Cluster.Name, c.Cluster.Host()), plain}, endpointCell(c), guarded})
	}
	say("")
	printTable(os.Stdout, rows)
}

func endpointCell(c status.Context) cell {
	switch c.EKS {
	case cluster.Destroyed:
		return cell{"dead: destroyed", red}
	case cluster.Recreated:
		return cell{"dead: re-created", red}
	case cluster.Lives:
		return cell{"alive in EKS; check DNS or the VPN", yellow}
	}
	switch c.Endpoint {
	case probe.Alive:
		return cell{"alive", green}
	case probe.NoSuchHost:
		return cell{"dead: no such host", red}
	case probe.Refused:
		return cell{"dead: connection refused", red}
	case probe.Untrusted:
		return cell{"answers under another CA", yellow}
	case probe.ViaProxy:
		return cell{"behind a proxy", plain}
	default:
		return cell{"no answer", yellow}
	}
}
