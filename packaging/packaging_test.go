package packaging

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

// node is any element of a plist.
type node struct {
	XMLName  xml.Name
	Text     string `xml:",chardata"`
	Children []node `xml:",any"`
}

// get returns a dict's value for key.
func (n node) get(t *testing.T, key, element string) node {
	t.Helper()
	for pair := range slices.Chunk(n.Children, 2) {
		if len(pair) == 2 && pair[0].XMLName.Local == "key" && pair[0].Text == key && pair[1].XMLName.Local == element {
			return pair[1]
		}
	}
	t.Fatalf("the key %s has no <%s>", key, element)
	return node{}
}

func TestPlistKeepsText(t *testing.T) {
	for _, text := range []string{
		"plain", " two  words ", "100%h", "R&D &amp;", "$HOME ${x}", `"it's"`, `back\n\`, "one\ntwo\r\n\t",
		"José 日本", "</string><true/>]]><!--", "{{.Label}}",
	} {
		d := Daemon{"/" + text + "/kguard", []Variable{{"KUBECONFIG", text}, {"PATH", "/bin"}}}
		data, err := d.Plist("/log/" + text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		var plist node
		if err := xml.Unmarshal(data, &plist); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		dict := plist.Children[0]
		dict.get(t, "RunAtLoad", "true")
		dict.get(t, "KeepAlive", "dict").get(t, "SuccessfulExit", "false")
		got := []string{dict.get(t, "Label", "string").Text, dict.get(t, "StandardErrorPath", "string").Text}
		for _, n := range slices.Concat(dict.get(t, "ProgramArguments", "array").Children, dict.get(t, "EnvironmentVariables", "dict").Children) {
			got = append(got, n.Text)
		}
		want := []string{AgentLabel, "/log/" + text, d.Program, "daemon", "KUBECONFIG", text, "PATH", "/bin"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}

func TestUnitKeepsText(t *testing.T) {
	unit, err := Daemon{"/a b/100%&$x/é/kguard", []Variable{{"A", "%h $x \"it's\" é\nUser=root\\"}}}.Unit()
	if err != nil {
		t.Fatal(err)
	}
	const want = `
ExecStart="/a b/100%%&$x/é/kguard" daemon
Environment="A=%%h $x \"it's\" é\x0aUser=root\\"
`
	if !strings.Contains(string(unit), want) {
		t.Errorf("got:\n%s\nwant in it:%s", unit, want)
	}
}

func TestUnitForEveryUser(t *testing.T) {
	unit, err := Daemon{Program: "/usr/bin/kguard"}.Unit()
	if text := string(unit); err != nil || strings.Contains(text, "Environment") || !strings.Contains(text, "\nExecStart=\"/usr/bin/kguard\" daemon\n") {
		t.Errorf("got %v:\n%s", err, unit)
	}
}

func TestWhatAFormatCannotHoldIsAnError(t *testing.T) {
	plist := func(d Daemon) ([]byte, error) { return d.Plist("/log") }
	value := func(text string) Daemon { return Daemon{"/kguard", []Variable{{"KUBECONFIG", text}}} }
	for _, c := range []struct {
		render func(Daemon) ([]byte, error)
		daemon Daemon
		want   string
	}{
		{Daemon.Unit, Daemon{Program: "/it's/kguard"}, "move kguard"},
		{Daemon.Unit, Daemon{Program: `/a"b/kguard`}, "move kguard"},
		{Daemon.Unit, Daemon{Program: `/a\b/kguard`}, "move kguard"},
		{Daemon.Unit, Daemon{Program: "/a\nb/kguard"}, "move kguard"},
		{Daemon.Unit, Daemon{Program: "/\xe9/kguard"}, "the path of kguard is not UTF-8"},
		{Daemon.Unit, value("\xe9"), "KUBECONFIG is not UTF-8"},
		{Daemon.Unit, value("\ufdd0"), "KUBECONFIG has the character U+FDD0"},
		{plist, value("\xe9"), "KUBECONFIG is not UTF-8"},
		{plist, value("\x1b"), "KUBECONFIG has the character U+001B"},
		{plist, Daemon{Program: "/\uffff"}, "the path of kguard has the character U+FFFF"},
	} {
		if data, err := c.render(c.daemon); data != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %d bytes and %v, want %q", c.daemon, len(data), err, c.want)
		}
	}
}
