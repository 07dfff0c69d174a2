package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/check"
	"kguard/internal/evidence"
)

func checkTree(ctx context.Context, setup evidence.Setup, dir string, output format, strict bool) error {
	tree, err := check.Recursive(ctx, setup, dir)
	if err != nil {
		return err
	}
	tree.Strict = strict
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
	case strict && tree.Incomplete() > 0:
		return exitStatus(exitIncomplete)
	}
	return nil
}

func printTree(dir string, tree check.Tree) {
	printTable(os.Stdout, [][]cell{{treeAnswer(tree)}})
	var rows, notes [][]cell
	for _, c := range tree.Roots {
		root := filepath.Join(dir, c.Dir)
		printFaults(root, c.Findings)
		// Most roots of a large repository have nothing to do with Kubernetes.
		if tree.Strict || len(c.Routes)+len(c.Findings) > 0 {
			rows = append(rows, append(cells(plain, root, intended(c), guardedRoutes(c)), findingsCell(c)))
		}
	}
	if tree.Strict {
		notes = treeGaps(dir, tree)
	}
	for _, note := range tree.Notes {
		notes = append(notes, cells(plain, "note: "+note))
	}
	printParagraph(notes)
	if len(rows) > 0 {
		printParagraph(slices.Insert(rows, 0, cells(bold, "ROOT", "INTENT", "ROUTES GUARDED", "FINDINGS")))
	}
}

func treeGaps(dir string, tree check.Tree) (gaps [][]cell) {
	for _, c := range tree.Roots {
		for _, why := range c.Unchecked {
			gaps = append(gaps, cells(plain, filepath.Join(dir, c.Dir)+": not fully checked: "+why))
		}
	}
	for _, module := range tree.Modules {
		gaps = append(gaps, cells(plain, filepath.Join(dir, module)+": passed over, since it looks like a shared module"))
	}
	return gaps
}

func treeAnswer(tree check.Tree) cell {
	var findings []check.Finding
	for _, c := range tree.Roots {
		findings = append(findings, c.Findings...)
	}
	answer := tally(findings)
	answer.text = counted(len(tree.Roots), "root") + ": " + answer.text
	if n := tree.Incomplete(); n > 0 {
		answer.text += fmt.Sprintf("; %d not fully checked", n)
		if !tree.Fails() {
			answer.colour = yellow
		}
		if !tree.Strict {
			answer.text += " (--strict says why)"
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
