package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"kguard/internal/cluster"
	"kguard/internal/probe"
	"kguard/internal/status"
)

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
		if c.Protected {
			guarded.text += "; " + protectionWords(c.Protection)
		}
		if !c.Guarded {
			guarded = cell{"no: " + c.Unguarded + strings.TrimPrefix(guarded.text, "yes"), yellow}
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
	case cluster.Deleting, cluster.Failed:
		return cell{"dead: " + string(c.EKS), red}
	case cluster.Lives:
		return cell{"alive in EKS; check DNS or the VPN", yellow}
	}
	switch c.Endpoint {
	case probe.Alive:
		return cell{"alive", green}
	case probe.NoSuchHost:
		return cell{"dead: no such host", red}
	case probe.Offline:
		return cell{"DNS does not work", yellow}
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
