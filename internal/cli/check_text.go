package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/check"
)

func printReport(where string, c check.Checked) {
	answer := tally(c.Findings)
	switch {
	case c.Fails():
		answer.text = "not safe to run: " + answer.text
	case !c.Complete:
		answer = cell{answer.text + ", but not fully checked", yellow}
	}
	printTable(os.Stdout, [][]cell{{{where + ": " + answer.text, answer.colour}}})
	printRoutes(c.Routes)
	printFaults("", c.Findings)
	for _, warning := range c.Warnings {
		say("warning: %s", warning)
	}
	printParagraph(gapRows(c))
}

// tally counts findings and notes.
func tally(findings []check.Finding) cell {
	faults := len(slices.DeleteFunc(slices.Clone(findings), func(f check.Finding) bool { return f.Note }))
	answer := cell{"no findings", green}
	if faults > 0 {
		answer = cell{counted(faults, "finding"), red}
	}
	if notes := len(findings) - faults; notes > 0 {
		answer.text += ", " + counted(notes, "note")
	}
	return answer
}

// printFaults shows the findings of the root in dir.
func printFaults(dir string, findings []check.Finding) {
	for _, f := range findings {
		if f.Note {
			f.Rule += " (note)"
		}
		say("")
		say("%s:%d: %s: %s", filepath.Join(dir, f.File), f.Line, f.Rule, f.Cause)
		say("  error: %s", f.Error)
		say("  fix:   %s", f.Fix)
		for line := range strings.Lines(f.Code) {
			say("         %s", strings.TrimSuffix(line, "\n"))
		}
	}
}

// gapRows names the rules that were not run, by reason, and then the other gaps.
func gapRows(c check.Checked) (rows [][]cell) {
	var reasons []string
	skipped := map[string][]string{}
	for _, n := range c.NotRun {
		if skipped[n.Why] == nil {
			reasons = append(reasons, n.Why)
		}
		skipped[n.Why] = append(skipped[n.Why], n.Rule)
	}
	for _, why := range reasons {
		rows = append(rows, cells(plain, fmt.Sprintf("not run: %s (%s)", strings.Join(skipped[why], ", "), why)))
	}
	for _, why := range c.Unchecked {
		if skipped[why] == nil {
			rows = append(rows, cells(plain, why))
		}
	}
	return rows
}
