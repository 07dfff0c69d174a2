package packaging

import (
	_ "embed"
	"fmt"
	"strings"
	"unicode"
)

// UnitName is the name of the systemd user unit, and of its file.
const UnitName = "kguard.service"

//go:embed kguard.service.tmpl
var unitTemplate string

// Unit returns the systemd user unit. With no Environment, it suits every user
// of a machine.
func (d Daemon) Unit() ([]byte, error) {
	// systemd rejects these in a program's path, however they are escaped.
	if strings.ContainsAny(d.Program, `"'\`) || strings.ContainsFunc(d.Program, isASCIIControl) {
		return nil, fmt.Errorf("systemd cannot run %s: the path has a quote, a backslash or a control character; move kguard elsewhere", d.Program)
	}
	// It would drop a variable that has one of these, and start the daemon without.
	noncharacter := func(r rune) bool { return unicode.Is(unicode.Noncharacter_Code_Point, r) }
	if err := d.checkText("a systemd unit", noncharacter); err != nil {
		return nil, err
	}
	var environment string
	for _, v := range d.Environment {
		environment += "Environment=" + unitWord(v.Name+"="+v.Value) + "\n"
	}
	return fill(unitTemplate, "@PROGRAM@", unitWord(d.Program), "@ENVIRONMENT@\n", environment), nil
}

// unitWord quotes s as one word. A $ stays single: systemd expands variables in
// arguments, but neither in Environment nor in the path that it executes.
func unitWord(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '%':
			b.WriteString("%%")
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case isASCIIControl(r):
			fmt.Fprintf(&b, `\x%02x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

func isASCIIControl(r rune) bool { return r < ' ' || r == unicode.MaxASCII }
