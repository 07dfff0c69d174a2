package cli

import (
	"os"

	"github.com/spf13/cobra"

	"kguard/internal/evidence"
	"kguard/internal/status"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say whether this machine is covered",
		Long: `Says whether every Terraform run and every kubeconfig entry on this machine goes
through kguard, with a fix for each gap. It exits 3 if there is one.`,
		Args: cobra.NoArgs,
	}
	output := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		setup, settingsErr := setupWith("")
		found := status.Diagnose(cmd.Context(), evidence.InDir(cmd.Context(), setup, ".", evidence.Offline), settingsErr)
		var err error
		if *output == "json" {
			err = printJSON(found)
		} else {
			printDiagnosis(found)
		}
		if err == nil && !found.Covered {
			return exitStatus(exitFindings)
		}
		return err
	}
	return cmd
}

func printDiagnosis(d status.Diagnosis) {
	headline := cell{"this machine is covered", green}
	if !d.Covered {
		headline = cell{"this machine is not covered", red}
	}
	printTable(os.Stdout, [][]cell{{headline}})
	printParagraph(append(diagnosisRows(cell{"gap", red}, d.Gaps), diagnosisRows(cell{"note", yellow}, d.Notes)...))
}

// diagnosisRows gives a fix once for the gaps in a row that it mends.
func diagnosisRows(label cell, gaps []status.Gap) (rows [][]cell) {
	for i, gap := range gaps {
		rows = append(rows, []cell{label, {gap.Problem, plain}})
		if gap.Fix != "" && (i+1 == len(gaps) || gaps[i+1].Fix != gap.Fix) {
			rows = append(rows, cells(plain, "", "fix: "+gap.Fix))
		}
	}
	return rows
}
