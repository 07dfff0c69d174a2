//go:build e2e

package e2e

import (
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// TestPicture plays the scene of the README. With KGUARD_PICTURE set, it also draws it to that file.
func TestPicture(t *testing.T) {
	s := theLab.Scenario(t)
	root := s.Root("infra", awsAuth).Manages(s.Dev)
	s.Run("kguard", "setup", "--no-service").Succeeds()
	s.Use(s.Prod)

	refusal := root.OnTerminal(". ~/.profile; terraform apply || true")
	status := root.OnTerminal(". ~/.profile; kguard status")
	if !strings.Contains(status, "\x1b[31mrefused: this root manages dev") {
		t.Fatalf("a terminal does not show the refusal in red:\n%s", status)
	}
	readme := regexp.MustCompile("(?s)\\$ terraform apply\n(.*?)```").FindStringSubmatch(string(must(os.ReadFile("../README.md"))))[1]
	if shown := root.Run("sh", "-c", ". ~/.profile; terraform apply").Fails().Output(); !strings.HasPrefix(shown, readme) {
		t.Errorf("the README shows\n%s\nbut it printed\n%s", readme, shown)
	}
	s.Prod.IsEmpty()

	if path := os.Getenv("KGUARD_PICTURE"); path != "" {
		screen := "\x1b[1m$ terraform apply\x1b[0m\n" + refusal + "\n\x1b[1m$ kguard status\x1b[0m\n" + status
		if err := os.WriteFile(path, []byte(draw(screen)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// draw renders a terminal's text as SVG. Of its escapes it knows bold and a few colours.
func draw(screen string) string {
	const columns, cellWidth, lineHeight, margin = 130, 7.8, 18, 14
	fills := map[string]string{"31": "#ff7b72", "32": "#7ee787", "33": "#e3b341"}
	piece := regexp.MustCompile("\x1b\\[([0-9;]*)m|[^\x1b]")

	var body strings.Builder
	var fill, weight string
	row := 0
	for line := range strings.Lines(strings.TrimSpace(screen)) {
		var run string
		row++
		column := 0
		flush := func() {
			if width := utf8.RuneCountInString(run); strings.TrimSpace(run) != "" {
				fmt.Fprintf(&body, `<text x="%.1f" y="%d" textLength="%.1f"%s%s>%s</text>`+"\n",
					margin+cellWidth*float64(column-width), margin+row*lineHeight-4, cellWidth*float64(width), fill, weight, html.EscapeString(run))
			}
			run = ""
		}
		for _, match := range piece.FindAllStringSubmatch(strings.TrimSuffix(line, "\n"), -1) {
			if match[0][0] != '\x1b' {
				if column == columns {
					flush()
					row, column = row+1, 0
				}
				run, column = run+match[0], column+1
				continue
			}
			flush()
			switch code := match[1]; {
			case code == "0":
				fill, weight = "", ""
			case code == "1":
				weight = ` font-weight="bold"`
			case fills[code] != "":
				fill = ` fill="` + fills[code] + `"`
			}
		}
		flush()
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %d" xml:space="preserve" style="white-space:pre" font-family="monospace" font-size="13" fill="#e6edf3">
<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>
%s</svg>
`, 2*margin+columns*cellWidth, 2*margin+row*lineHeight, body.String())
}
