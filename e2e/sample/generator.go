package sample

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// Generator writes kubeconfigs as people do, which no encoder would.
type Generator struct {
	t        *rapid.T
	comments int
	anchors  map[string][]string // by the kind of node
	signers  bool                // most users run aws eks get-token
}

func (g *Generator) one(in int) bool { return rapid.IntRange(1, in).Draw(g.t, "one") == in }

func (g *Generator) Pick(from ...string) string { return rapid.SampledFrom(from).Draw(g.t, "pick") }

func (g *Generator) comment() string {
	g.comments++
	return fmt.Sprintf("# note%d.", g.comments)
}

// shared returns an alias of an earlier node of this kind, or a fresh node, perhaps with an anchor.
func (g *Generator) shared(kind string, fresh func() string) string {
	if len(g.anchors[kind]) > 0 && g.one(3) {
		return "*" + g.Pick(g.anchors[kind]...) + " "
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
func (g *Generator) collection(depth int, brackets, dash string, items []string) string {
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

func (g *Generator) deeper(depth int) int {
	if depth < 0 || g.one(6) {
		return -1
	}
	return depth + 1
}

func (g *Generator) mapping(kind string, depth int, fields func(depth int) []string) string {
	return g.shared(kind, func() string {
		earlier := g.anchors[kind]
		depth := g.deeper(depth)
		if len(earlier) == 0 || g.one(2) {
			return g.collection(depth, "{}", "", fields(depth))
		}
		items := []string{"<<: " + g.Pick("*"+g.Pick(earlier...), "[*"+g.Pick(earlier...)+" , *"+g.Pick(earlier...)+" ]") + " "}
		switch g.Pick("alone", "first", "last") {
		case "first":
			items = append(items, fields(depth)...)
		case "last":
			items = append(fields(depth), items...)
		}
		return g.collection(depth, "{}", "", items)
	})
}

func (g *Generator) exec(depth int) []string {
	signer := g.signers && !g.one(4)
	fields := []string{ExecBeta, "command: aws"}
	if !signer {
		fields[1] = "command: " + g.shared("command", func() string { return g.Pick("aws", "./bin/login", "../a b", "/bin/x", `"yes"`, "'0755'", "'1:20'") })
	}
	if signer {
		fields = append(fields, "args: "+g.shared("args", func() string {
			args := strings.Fields(g.Pick("", "--region r", "--profile=p") + " eks get-token --cluster-name " + g.Pick("dev", "'007'", `"no"`))
			return g.collection(g.deeper(depth), "[]", "- ", args)
		}))
	} else if !g.one(4) {
		fields = append(fields, "args: "+g.shared("args", func() string {
			if g.one(6) {
				return g.Pick("null", "~", "")
			}
			var args []string
			for range rapid.IntRange(0, 3).Draw(g.t, "args") {
				args = append(args, g.shared("arg", func() string {
					return g.Pick("eks", "token", "--", `"yes"`, "'on'", `"0755"`, "!!str no", "''", "2001-01-01", `"a\nb"`, "'a: b'", "é", "'<<'")
				}))
			}
			return g.collection(g.deeper(depth), "[]", "- ", args)
		}))
	}
	if g.one(2) {
		fields = append(fields, "provideClusterInfo: "+g.Pick("true", "false", "yes", "off", "null"))
	}
	if g.one(3) {
		fields = append(fields, "env: "+g.Pick("", "[{name: A, value: 'no'}]"))
	}
	if depth >= 0 && g.one(5) {
		indent := "\n" + strings.Repeat("  ", depth+1)
		fields = append(fields, "installHint: "+g.Pick("|", ">", ">-")+indent+"get it"+indent+"  here"+indent+"now")
	}
	return fields
}

func (g *Generator) user(depth int) []string {
	fields := []string{"exec: " + g.mapping("exec", depth, g.exec)}
	if g.one(5) {
		fields = append(fields, "token: t")
	}
	if g.one(3) {
		fields = append(fields, "extensions: "+g.shared("extensions", func() string {
			if g.one(3) {
				return g.Pick("[]", "null")
			}
			return g.collection(g.deeper(depth), "[]", "- ", []string{"{name: mine, extension: {a: on, b: 0755, c: }}"})
		}))
	}
	return fields
}

func (g *Generator) Kubeconfig() string {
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
		config := Must(clientcmd.Write(*Must(clientcmd.Load([]byte(text)))))
		var value any
		if err := yaml.Unmarshal(config, &value); err != nil {
			g.t.Fatal(err)
		}
		text = string(Must(json.MarshalIndent(value, "", "  ")))
	}
	if g.one(4) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return g.Pick("", BOM) + text
}

// SeedRapid makes runs repeat, unless the command line asks for a seed or a number of checks.
func SeedRapid(t *testing.T, checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": fmt.Sprint(checks), "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { NoError(t, f.Value.Set(f.DefValue)) })
		}
	}
}

// WithClusters writes a kubeconfig whose clusters, contexts and users share nodes.
func (g *Generator) WithClusters() string {
	list := func(kind string, body func(depth int) []string) string {
		var items []string
		depth := g.deeper(0)
		for i := range rapid.IntRange(1, 3).Draw(g.t, kind) {
			inner := g.deeper(depth)
			items = append(items, g.collection(inner, "{}", "", []string{fmt.Sprint("name: ", kind, i), kind + ": " + g.mapping(kind, inner, body)}))
		}
		return kind + "s: " + g.collection(depth, "[]", "- ", items)
	}
	text := g.collection(0, "{}", "", []string{
		list("cluster", func(int) []string {
			return []string{"server: " + g.shared("server", func() string { return g.Pick("a", "'https://b'") }), "certificate-authority: ca.pem"}
		}),
		list("context", func(int) []string {
			return []string{"cluster: cluster" + g.Pick("0", "1"), "user: user" + g.Pick("0", "1", "2")}
		}),
		"current-context: context0",
		list("user", g.user),
	}) + "\n"
	if g.one(4) {
		text += g.comment() + "\n"
	}
	if g.one(4) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return g.Pick("", BOM) + text
}

// NewGenerator returns one that draws from t. With signers, most users run aws eks get-token.
func NewGenerator(t *rapid.T, signers bool) *Generator {
	return &Generator{t: t, anchors: map[string][]string{}, signers: signers}
}
