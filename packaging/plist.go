package packaging

import (
	_ "embed"
	"encoding/xml"
	"strings"
	"text/template"
)

// AgentLabel is the name by which launchd knows the agent.
const AgentLabel = "kguard.daemon"

//go:embed kguard.plist.tmpl
var plistTemplate string

// Plist returns the launchd agent. launchd keeps no journal, so the daemon's
// output goes to the file log.
func (d Daemon) Plist(log string) ([]byte, error) {
	checked := Daemon{d.Program, append([]Variable{{"the path of the log", log}}, d.Environment...)}
	if err := checked.checkText("a launchd agent", outsideXML); err != nil {
		return nil, err
	}
	return fill(plistTemplate, template.FuncMap{"text": xmlText}, struct {
		Daemon
		Label, Log string
	}{d, AgentLabel, log})
}

// outsideXML reports a character that xml.EscapeText would replace in silence.
func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

func xmlText(s string) (string, error) {
	var b strings.Builder
	err := xml.EscapeText(&b, []byte(s))
	return b.String(), err
}
