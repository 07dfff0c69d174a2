package packaging

import (
	_ "embed"
	"encoding/xml"
	"strings"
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
	var environment string
	for _, v := range d.Environment {
		environment += "\t\t<key>" + xmlText(v.Name) + "</key>\n\t\t<string>" + xmlText(v.Value) + "</string>\n"
	}
	return fill(plistTemplate, "@LABEL@", AgentLabel, "@PROGRAM@", xmlText(d.Program), "@LOG@", xmlText(log), "@ENVIRONMENT@\n", environment), nil
}

// outsideXML reports a character that xml.EscapeText would replace in silence.
func outsideXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

func xmlText(s string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(s)) // a Builder takes every write
	return b.String()
}
