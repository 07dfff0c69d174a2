package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kguard/internal/check"
	"kguard/internal/evidence"
)

func checkTree(ctx context.Context, setup evidence.Setup, dir string, output format) error {
	tree, err := check.Recursive(ctx, setup, dir)
	if err != nil {
		return err
	}
	switch output {
	case "text":
		printTree(dir, tree)
	case "json":
		err = printJSON(tree)
	default:
		err = printAnnotations(tree, output)
	}
	switch {
	case err != nil:
		return err
	case tree.Fails():
		return exitStatus(exitFindings)
	case tree.Incomplete() > 0:
		return exitStatus(exitIncomplete)
	}
	return nil
}

func printTree(dir string, tree check.Tree) {
	printTable(os.Stdout, [][]cell{{treeAnswer(tree)}})
	var gaps [][]cell
	table := [][]cell{cells(bold, "ROOT", "INTENT", "ROUTES GUARDED", "FINDINGS")}
	for _, c := range tree.Roots {
		root := filepath.Join(dir, c.Dir)
		printFaults(root, c.Findings)
		for _, why := range c.Unchecked {
			gaps = append(gaps, cells(plain, root+": not fully checked: "+why))
		}
		table = append(table, append(cells(plain, root, intended(c), guardedRoutes(c)), findingsCell(c)))
	}
	for _, module := range tree.Modules {
		gaps = append(gaps, cells(plain, filepath.Join(dir, module)+": passed over, since it looks like a shared module"))
	}
	for _, note := range tree.Notes {
		gaps = append(gaps, cells(plain, "note: "+note))
	}
	printParagraph(gaps)
	printParagraph(table)
}

func treeAnswer(tree check.Tree) cell {
	var findings []check.Finding
	for _, c := range tree.Roots {
		findings = append(findings, c.Findings...)
	}
	answer := tally(findings)
	answer.text = counted(len(tree.Roots), "root") + ": " + answer.text
	if n := tree.Incomplete(); n > 0 {
		if answer.text += fmt.Sprintf("; %d not fully checked", n); !tree.Fails() {
			answer.colour = yellow
		}
	}
	return answer
}

func intended(c check.Checked) string {
	var labels []string
	seen := map[string]bool{}
	for _, cluster := range c.Intent.Clusters {
		if label := cluster.Label(); !seen[label] {
			labels, seen[label] = append(labels, label), true
		}
	}
	switch {
	case len(labels) > 0:
		return strings.Join(labels, ", ")
	case c.Intent.Pending():
		return "a cluster that it creates"
	case c.Complete:
		return "none"
	}
	return "unknown"
}

func guardedRoutes(c check.Checked) string {
	guarded := 0
	for _, r := range c.Routes {
		if r.Guarded {
			guarded++
		}
	}
	switch {
	case len(c.Routes) > 0:
		return fmt.Sprintf("%d of %d", guarded, len(c.Routes))
	case c.Complete:
		return "no routes"
	}
	return "unknown"
}

func findingsCell(c check.Checked) cell {
	answer := tally(c.Findings)
	switch {
	case c.Complete:
		return answer
	case len(c.Findings) == 0:
		return cell{"not fully checked", yellow}
	case !c.Fails():
		answer.colour = yellow
	}
	return cell{answer.text + "; not fully checked", answer.colour}
}
