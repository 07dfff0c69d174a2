package check

import (
	"fmt"
	"strings"

	"kguard/internal/escape"
)

// GitHub returns the workflow commands by which GitHub Actions puts each finding, and each gap, on its line.
func (t Tree) GitHub() (commands []string) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, a := range t.annotations() {
		if a.level == "note" {
			a.level = "notice"
		}
		commands = append(commands, escape.Text(fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s",
			a.level, property.Replace(a.file), a.line, property.Replace("kguard "+a.rule), data.Replace(a.message))))
	}
	return commands
}
