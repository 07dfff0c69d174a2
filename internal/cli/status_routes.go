package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/config"
	"kguard/internal/escape"
	"kguard/internal/kubeconfig"
	"kguard/internal/refusal"
	"kguard/internal/route"
	"kguard/internal/status"
	"kguard/internal/store/safefile"
	"kguard/internal/terminal"
	"kguard/internal/terraform"
	"kguard/internal/verdict"
)

func printStatus(r status.Report, shell string) {
	printTable(os.Stdout, [][]cell{{headline(r)}})
	printRoutes(r.Routes)
	printParagraph(remedyRows(r, shell))
	printParagraph(noteRows(r))
	printContexts(r.Contexts)
	printParagraph(daemonRows(r.Daemon))
}

func printRoutes(routes []status.Route) {
	if len(routes) == 0 {
		return
	}
	rows := [][]cell{cells(bold, "ROUTE", "GOES TO", "THROUGH", "GUARDED BY", "ANSWER")}
	for _, route := range routes {
		rows = append(rows, append(cells(plain, route.Name, goesTo(route), string(route.Through), guardOf(route)), answerCell(route.Answer, route.Refusal, route.Evidence)))
	}
	printParagraph(rows)
}

func guardOf(r status.Route) string {
	switch {
	case r.Shimmed && r.Guarded:
		return "shim and plugin"
	case r.Shimmed:
		return "shim"
	case r.Guarded:
		return "plugin"
	}
	return "nothing"
}

func headline(r status.Report) cell {
	if r.Root == nil {
		return cell{terraform.ErrNoRoot.Error(), plain}
	}
	where := fmt.Sprintf("%s, workspace %s: ", inRepository(r.Root.Dir), r.Root.Workspace)
	switch r.Answer {
	case status.Refused, status.Unsafe:
		return cell{where + "not safe to run", red}
	case status.Undefined:
		return cell{where + "a route has no cluster to go to", yellow}
	case status.Undecided:
		return cell{where + "not known before the run", yellow}
	case status.Unverified:
		return cell{where + "it would pass on first use alone", yellow}
	}
	if len(r.Others) > 0 {
		return cell{where + "safe to run, as far as kguard knows its providers", yellow}
	}
	if len(r.Routes) == 0 {
		return cell{where + "safe to run: it has no route to Kubernetes", green}
	}
	return cell{where + "safe to run", green}
}

// inRepository returns a directory as people who share its repository call it.
func inRepository(dir string) string {
	for top := filepath.Dir(dir); top != filepath.Dir(top); top = filepath.Dir(top) {
		if exists(filepath.Join(top, ".git")) {
			return strings.TrimPrefix(dir, top+"/")
		}
	}
	return dir
}

func goesTo(r status.Route) string {
	switch {
	case r.Through == route.ServiceAccount:
		return "the pod's cluster"
	case r.Through == route.Nothing:
		return "nowhere"
	case r.Target.Known() && r.Refusal != nil:
		return verdict.Distinguish(r.Target, r.Refusal.Intended)
	case r.Target.Known() || r.Target.Alias != "":
		return r.Target.Label()
	}
	return cmp.Or(r.Target.Source, "unknown")
}

func answerCell(answer status.Answer, r *refusal.Refusal, evidence string) cell {
	switch {
	case r != nil:
		return cell{fmt.Sprintf("%s: %s (%s)", answer, evidence, r.Reason), red}
	case answer == status.Unsafe:
		return cell{fmt.Sprintf("%s: %s", answer, evidence), red}
	case answer == status.Safe:
		return cell{fmt.Sprintf("%s: %s", answer, evidence), green}
	}
	return cell{fmt.Sprintf("%s: %s", answer, evidence), yellow}
}

// remedyRows has each remedy once, with the first of every route before any other.
// shell holds the variable with which a command finds the root.
func remedyRows(r status.Report, shell string) (rows [][]cell) {
	var first, rest, last []refusal.Remedy
	for _, route := range r.Routes {
		switch {
		case route.Refusal != nil:
			remedies := terminal.Remedies(os.Stdout, *route.Refusal)
			one := min(len(remedies), 1)
			first, rest = append(first, remedies[:one]...), append(rest, remedies[one:]...)
			last = append(last, route.Refusal.Reason.Help())
		case route.Answer == status.Unverified && route.Target.Server != "":
			rest = append(rest, confirming(shell, goesTo(route), pinName(route)))
		}
		if !route.Guarded && !route.Shimmed && r.Mode == config.Enforce && installFor(route) == "" && configured(route) {
			rest = append(rest, refusal.Remedy{Purpose: "to guard every run", Command: "kguard setup"})
		}
		if install := installFor(route); install != "" && r.Mode == config.Enforce {
			for _, path := range filepath.SplitList(route.Kubeconfig) {
				if exists(path) {
					rest = append(rest, refusal.Remedy{Purpose: "to guard " + route.Name, Command: install + kubeconfigArgument(path)})
				}
			}
		}
	}
	if c := r.Current; c != nil && !anyConfigured(r) && c.Refusal != nil {
		first = append(first, terminal.Remedies(os.Stdout, *c.Refusal)...)
	} else if c != nil && !anyConfigured(r) && c.Answer == status.Unverified {
		rest = append(rest, confirming(shell, "it", c.Context))
	}
	var shown []string
	for _, remedy := range slices.Concat(first, rest, last) {
		if text := cmp.Or(remedy.Command, remedy.Advice); text != "kguard status" && !slices.Contains(shown, text) {
			shown, rows = append(shown, text), append(rows, cells(plain, strings.ToUpper(remedy.Purpose[:1])+remedy.Purpose[1:]+":", text))
		}
	}
	return rows
}

func confirming(shell, label, name string) refusal.Remedy {
	return refusal.Remedy{Purpose: "to confirm " + label, Command: shell + "kguard pin --add " + escape.Operand(name)}
}

// pinName is how pin can be told a route's target. It finds only kubectl's contexts, and a route may take no more than a credential from its own.
func pinName(r status.Route) string {
	if r.Through == route.CurrentContext && safefile.SameFiles(filepath.SplitList(r.Kubeconfig), kubeconfig.Paths("")) {
		return r.Context
	}
	return cmp.Or(r.Target.ARN, r.Target.Server)
}

// configured reports whether a route has a host or a kubeconfig. If none does, the current context is all that there is to judge.
func configured(r status.Route) bool { return r.Through != route.Nothing || r.Kubeconfig != "" }

func anyConfigured(r status.Report) bool { return slices.ContainsFunc(r.Routes, configured) }

func kubeconfigArgument(path string) string {
	if safefile.Includes(kubeconfig.Paths(""), path) {
		return ""
	}
	return " " + escape.Command("--kubeconfig", path)
}

func noteRows(r status.Report) (rows [][]cell) {
	for _, warning := range r.Warnings {
		rows = append(rows, []cell{{"warning", plain}, {warning, yellow}})
	}
	for _, account := range r.Accounts {
		rows = append(rows, cells(plain, "account", account))
	}
	if r.Pin != nil {
		rows = append(rows, cells(plain, "pin", fmt.Sprintf("%s:%d, bind: %s", r.Pin.File, r.Pin.Line, r.Pin.Bind)))
	}
	if r.Mode != config.Enforce {
		rows = append(rows, []cell{{"mode", plain}, {string(r.Mode) + ": nothing is refused", yellow}})
	}
	if r.Root != nil && !r.Root.StateAsOf.IsZero() {
		rows = append(rows, cells(plain, "state", r.Root.Backend+" state, as read at "+r.Root.StateAsOf.Local().Format(time.DateTime)))
	}
	if !anyConfigured(r) && len(r.Intent.Clusters) > 0 {
		rows = append(rows, cells(plain, "intent", r.Intent.Source))
	}
	followed := slices.ContainsFunc(r.Routes, func(r status.Route) bool { return r.Context != "" && r.Through != route.NamedContext })
	switch c := r.Current; {
	case c == nil:
	case anyConfigured(r) && !followed:
		rows = append(rows, cells(plain, "context", c.Context+" is current, and no route uses it"))
	case c.Refusal != nil && (!anyConfigured(r) || c.Context == kubeconfig.Placeholder):
		rows = append(rows, []cell{{"context", plain}, answerCell(c.Answer, c.Refusal, c.Refusal.Summary)})
	case !anyConfigured(r):
		rows = append(rows, cells(plain, "context", c.Context+": "+string(c.Answer)))
	}
	return rows
}

// installFor returns the command that would put kguard in front of a route's credential, if one would.
func installFor(r status.Route) string {
	switch {
	case r.Through == route.OwnHost || r.Kubeconfig == "" || r.OwnCredential:
	case r.Credential == route.Command:
		return "kguard install"
	case r.Credential == route.Token || r.Credential == route.Certificate:
		return "kguard install --all"
	}
	return ""
}
