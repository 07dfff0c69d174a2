package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"kguard/internal/escape"
	"kguard/internal/terminal"
)

// The rules of output: results go to stdout and all else to stderr, an error is
// one line, text from a user's files passes through safe, and colour is for a terminal.

func printError(err error) { note("%s", err) }

// note says on stderr something that is not the command's result.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "kguard:", escape.Line(fmt.Sprintf(format, args...)))
}

// say prints one line of the result.
func say(format string, args ...any) { fmt.Println(escape.Text(fmt.Sprintf(format, args...))) }

func printJSON[T any](value T) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Print(escape.JSON(encoded.String()))
	return err
}

// format is the value of -o.
type format string

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	value = strings.ToLower(value)
	if value != "text" && value != "json" {
		return errors.New("want text or json")
	}
	*f = format(value)
	return nil
}

func outputFlag(cmd *cobra.Command) *format {
	f := format("text")
	cmd.Flags().VarP(&f, "output", "o", "text or json")
	return &f
}

func kubeconfigFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("kubeconfig", "", "the kubeconfig `file`, in place of KUBECONFIG or ~/.kube/config")
}

// mustExist holds --kubeconfig to kubectl's rule: a file named on purpose must be there.
func mustExist(explicit string) error {
	if explicit == "" {
		return nil
	}
	_, err := os.Stat(explicit)
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func printParagraph(rows [][]cell) {
	if len(rows) > 0 {
		say("")
		printTable(os.Stdout, rows)
	}
}

type colour = terminal.Colour

const (
	plain  = terminal.Plain
	red    = terminal.Red
	green  = terminal.Green
	yellow = terminal.Yellow
	bold   = terminal.Bold
)

type cell struct {
	text   string
	colour colour
}

func cells(c colour, texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i] = cell{text, c}
	}
	return row
}

// printTable aligns rows itself, since tabwriter counts colour codes as width.
// A row's last cell widens no column.
func printTable(out *os.File, rows [][]cell) {
	paint := terminal.Painter(out)
	var widths []int
	for _, row := range rows {
		for i := range len(row) - 1 {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(escape.Text(row[i].text)))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		var line string
		for i, c := range row {
			text := escape.Text(c.text)
			line += paint(text, c.colour)
			if i < len(row)-1 {
				line += strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text)+2)
			}
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, _ = io.WriteString(out, b.String()) // as with fmt.Print, there is no one left to tell
}
