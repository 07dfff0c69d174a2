package kubeconfig

import (
	"encoding/json"
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/clientcmd"
	"pgregory.net/rapid"
)

const handKept = `# my clusters
apiVersion: v1
clusters: []

# people
users:
- name: a # work
  user:
    exec:
      ` + execBeta + `
      command: "aws" # v2
      args:
      - eks
      # why
      - 'on'
      env: null

- name: b
  user:
    token: t
`

func TestLayoutSurvives(t *testing.T) {
	oneLine := `{"users":[{"name":"a b","user":{"exec":{"command":"aws","apiVersion":"client.authentication.k8s.io/v1"}}}],"x":1.50}`
	for name, text := range map[string]string{
		"compact lists":  handKept,
		"indented lists": "users:\n  - name: a\n    user:\n      exec:\n        " + execBeta + "\n        command: aws\n",
		"four spaces":    "preferences:\n    colors: true\nusers:\n    - name: a\n      user:\n        exec:\n            " + execBeta + "\n            command: aws\n",
		"crlf and bom":   bom + strings.ReplaceAll(handKept, "\n", "\r\n"),
		"two documents":  "---\n" + handKept + "---\nnotes: mine\n",
		"other sharing":  "x: &x\n  server: s\ny:\n  <<: *x\n" + handKept,
		"json":           oneLine + "\n",
		"json with tabs": string(must(json.MarshalIndent(json.RawMessage(oneLine), "", "\t"))) + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			guarded, _ := operate(t, text, guardUsers)
			if got, _ := operate(t, guarded, (*Document).Unguard); got != text || guarded == text {
				t.Errorf("want\n%s\ngot\n%s\nby way of\n%s", text, got, guarded)
			}
		})
	}
}

func TestLastEntryLeavesEmptyList(t *testing.T) {
	got, _ := operate(t, "users:\n- name: a\n", func(d *Document) []Change {
		delete(d.config.AuthInfos, "a")
		d.removeEntry(d.root(), "users", "a")
		return nil
	})
	if got != "users: []\n" {
		t.Errorf("got %q", got)
	}
}

// generator writes kubeconfigs as people do, which no encoder would.
type generator struct {
	t        *rapid.T
	comments int
	anchors  map[string][]string // by the kind of node
	signers  bool                // most users run aws eks get-token
}

func (g *generator) one(in int) bool { return rapid.IntRange(1, in).Draw(g.t, "one") == in }

func (g *generator) pick(from ...string) string { return rapid.SampledFrom(from).Draw(g.t, "pick") }

func (g *generator) comment() string {
	g.comments++
	return fmt.Sprintf("# note%d.", g.comments)
}

// shared returns an alias of an earlier node of this kind, or a fresh node, perhaps with an anchor.
func (g *generator) shared(kind string, fresh func() string) string {
	if len(g.anchors[kind]) > 0 && g.one(3) {
		return "*" + g.pick(g.anchors[kind]...) + " "
	}
	text := fresh()
	if g.one(2) {
		name := fmt.Sprint(kind, len(g.anchors[kind]))
		g.anchors[kind] = append(g.anchors[kind], name)
		return "&" + name + " " + text
	}
	return text
}

// collection writes the items in flow style if depth is negative, else as a block at that depth.
func (g *generator) collection(depth int, brackets, dash string, items []string) string {
	if depth < 0 || len(items) == 0 {
		return brackets[:1] + strings.Join(items, ", ") + brackets[1:]
	}
	var text string
	indent := "\n" + strings.Repeat("  ", depth)
	for _, item := range items {
		if g.one(10) {
			text += "\n"
		}
		if g.one(6) {
			text += indent + g.comment()
		}
		if first, rest, nested := strings.Cut(item, "\n"); nested && g.one(8) && strings.HasSuffix(first, ": ") {
			item = first + g.comment() + "\n" + rest
		} else if !nested && g.one(6) {
			item += " " + g.comment()
		}
		text += indent + dash + item
	}
	return text
}

func (g *generator) deeper(depth int) int {
	if depth < 0 || g.one(6) {
		return -1
	}
	return depth + 1
}

func (g *generator) mapping(kind string, depth int, fields func(depth int) []string) string {
	return g.shared(kind, func() string {
		earlier := g.anchors[kind]
		depth := g.deeper(depth)
		if len(earlier) == 0 || g.one(2) {
			return g.collection(depth, "{}", "", fields(depth))
		}
		items := []string{"<<: " + g.pick("*"+g.pick(earlier...), "[*"+g.pick(earlier...)+" , *"+g.pick(earlier...)+" ]") + " "}
		switch g.pick("alone", "first", "last") {
		case "first":
			items = append(items, fields(depth)...)
		case "last":
			items = append(fields(depth), items...)
		}
		return g.collection(depth, "{}", "", items)
	})
}

func (g *generator) exec(depth int) []string {
	signer := g.signers && !g.one(4)
	fields := []string{execBeta, "command: aws"}
	if !signer {
		fields[1] = "command: " + g.shared("command", func() string { return g.pick("aws", "./bin/login", "../a b", "/bin/x", `"yes"`, "'0755'", "'1:20'") })
	}
	if signer {
		fields = append(fields, "args: "+g.shared("args", func() string {
			args := strings.Fields(g.pick("", "--region r", "--profile=p") + " eks get-token --cluster-name " + g.pick("dev", "'007'", `"no"`))
			return g.collection(g.deeper(depth), "[]", "- ", args)
		}))
	} else if !g.one(4) {
		fields = append(fields, "args: "+g.shared("args", func() string {
			if g.one(6) {
				return g.pick("null", "~", "")
			}
			var args []string
			for range rapid.IntRange(0, 3).Draw(g.t, "args") {
				args = append(args, g.shared("arg", func() string {
					return g.pick("eks", "token", "--", `"yes"`, "'on'", `"0755"`, "!!str no", "''", "2001-01-01", `"a\nb"`, "'a: b'", "é", "'<<'")
				}))
			}
			return g.collection(g.deeper(depth), "[]", "- ", args)
		}))
	}
	if g.one(2) {
		fields = append(fields, "provideClusterInfo: "+g.pick("true", "false", "yes", "off", "null"))
	}
	if g.one(3) {
		fields = append(fields, "env: "+g.pick("", "[{name: A, value: 'no'}]"))
	}
	if depth >= 0 && g.one(5) {
		indent := "\n" + strings.Repeat("  ", depth+1)
		fields = append(fields, "installHint: "+g.pick("|", ">", ">-")+indent+"get it"+indent+"  here"+indent+"now")
	}
	return fields
}

func (g *generator) user(depth int) []string {
	fields := []string{"exec: " + g.mapping("exec", depth, g.exec)}
	if g.one(5) {
		fields = append(fields, "token: t")
	}
	if g.one(3) {
		fields = append(fields, "extensions: "+g.shared("extensions", func() string {
			if g.one(3) {
				return g.pick("[]", "null")
			}
			return g.collection(g.deeper(depth), "[]", "- ", []string{"{name: mine, extension: {a: on, b: 0755, c: }}"})
		}))
	}
	return fields
}

func (g *generator) kubeconfig() string {
	var users []string
	depth := g.deeper(0)
	for i := range rapid.IntRange(1, 4).Draw(g.t, "users") {
		inner := g.deeper(depth)
		users = append(users, g.collection(inner, "{}", "", []string{fmt.Sprint("name: u", i), "user: " + g.mapping("user", inner, g.user)}))
	}
	text := g.collection(0, "{}", "", []string{"kind: Config", "clusters: null", "users: " + g.collection(depth, "[]", "- ", users)}) + "\n"
	if g.one(4) {
		text += g.comment() + "\n"
	}
	if g.one(6) {
		config := must(clientcmd.Write(*must(clientcmd.Load([]byte(text)))))
		var value any
		if err := yaml.Unmarshal(config, &value); err != nil {
			g.t.Fatal(err)
		}
		text = string(must(json.MarshalIndent(value, "", "  ")))
	}
	if g.one(4) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return g.pick("", bom) + text
}

func TestGuardThenUnguardMeansTheSame(t *testing.T) {
	seedRapid(t, 300)
	notes := regexp.MustCompile(`# note\d+\.`)
	rapid.Check(t, func(t *rapid.T) {
		text := (&generator{t: t, anchors: map[string][]string{}}).kubeconfig()
		guarded, _ := operate(t, text, guardUsers)
		again, _ := operate(t, guarded, guardUsers)
		restored, _ := operate(t, guarded, (*Document).Unguard)
		fail := func(what string) { t.Fatalf("%s\n%s\nguarded:\n%s\nrestored:\n%s", what, text, guarded, restored) }

		want := must(clientcmd.Load([]byte(text)))
		if !equality.Semantic.DeepEqual(want, must(clientcmd.Load([]byte(restored)))) {
			fail("the meaning changed")
		}
		if again != guarded {
			fail("a second guard changed the file")
		}
		for _, note := range notes.FindAllString(text, -1) {
			if strings.Count(guarded, note) != 1 || strings.Count(restored, note) != 1 {
				fail(note + " was lost or doubled")
			}
		}
		isJSON := func(s string) bool { return json.Valid([]byte(strings.TrimPrefix(s, bom))) }
		if isJSON(text) != isJSON(guarded) || strings.Contains(text, "\r\n") != strings.Contains(guarded, "\r\n") {
			fail("the format changed")
		}

		for _, u := range want.AuthInfos {
			if u.Token == "" {
				u.LocationOfOrigin = "/home/user/.kube/config"
			}
		}
		if err := clientcmd.ResolveLocalPaths(want); err != nil {
			t.Fatal(err)
		}
		for name, u := range must(clientcmd.Load([]byte(guarded))).AuthInfos {
			line := commandLine(want.AuthInfos[name].Exec)
			if u.Token == "" {
				line = guardPath + " token -- " + line
			}
			if commandLine(u.Exec) != line {
				fail(name + " does not run " + line)
			}
		}
	})
}

// seedRapid makes runs repeat, unless the command line asks for a seed or a number of checks.
func seedRapid(t *testing.T, checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": fmt.Sprint(checks), "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { noError(t, f.Value.Set(f.DefValue)) })
		}
	}
}
