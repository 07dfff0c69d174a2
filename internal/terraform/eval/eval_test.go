package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

type files map[string]string

func write(t testing.TB, content files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t testing.TB, content files, o Options) *Config {
	t.Helper()
	o.Dir, o.Workspace = write(t, content), "dev"
	c, err := Load(o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func every(string) bool { return true }

func show(v Value) string {
	switch {
	case !v.Set:
		return "unset"
	case !v.Known:
		return "unknown"
	}
	return v.Text() + strings.Join(v.Texts(), ",")
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

const probe = "resource \"t\" \"r\" {\n v = %s\n}\n"

var expressions = [][2]string{
	{`length("héé")`, "3"},
	{`length({a = 1, b = t.x.id})`, "2"},
	{`length(toset(["a", t.x.id]))`, "unknown"},
	{`coalesce(null, "", "b", t.x.id)`, "b"},
	{`coalesce(t.x.id, "b")`, "unknown"},
	{`try(coalesce(null, ""), "d")`, "d"},
	{`lookup({a = 1}, "b", null)`, "unset"},
	{`lookup({a = 1}, "a")`, "1"},
	{`lookup(tomap({a = "x"}), "b", 2) == "2"`, "true"},
	{`lookup(t.x.tags, "a", "d")`, "unknown"},
	{`replace("a.b", ".", "-")`, "a-b"},
	{`replace("ab12", "/[a-z]+(\\d)/", "$1")`, "12"},
	{`format("%s-%02d", "a", 3)`, "a-03"},
	{`formatlist("%s!", ["a", "b"])`, "a!,b!"},
	{`join("-", distinct(concat(["a"], ["a", "b"])))`, "a-b"},
	{`length(setproduct(["a", "b"], [1, 2]))`, "4"},
	{`one([])`, "unset"},
	{`one(toset(["a"]))`, "a"},
	{`alltrue([true, "true"]) && !anytrue([])`, "true"},
	{`startswith(sensitive("abc"), "ab") ? "y" : "n"`, "y"},
	{`[for k, v in {a = 1, b = 2} : k if v > 1]`, "b"},
	{`"%{for x in [1, 2]}${x};%{endfor}"`, "1;2;"},
	{`[{a = 1}, {a = 2}][*].a`, "1,2"},
	{`try({a = 1}.b, [][0], "d")`, "d"},
	{`try({a = t.x.id}.b, "d")`, "d"},
	{`can(regex("^a", "b"))`, "false"},
	{`try(t.x.id, "d")`, "unknown"},
	{`try(data.t.x[0].id, "d")`, "unknown"},
	{`try(file("x"), "d")`, "unknown"},
	{`try(provider::a::b("x").c, "d")`, "unknown"},
	{`yamldecode("a: [{b: 1}]").a[0].b`, "1"},
	{`yamldecode("a: [")`, "unknown"},
	{`can(md5("x"))`, "unknown"},
	{`false && t.x.on`, "false"},
	{`t.x.on && false`, "false"},
	{`true || file("x")`, "true"},
	{`true && t.x.on`, "unknown"},
	{`"a-${t.x.id}"`, "unknown"},
	{`"${terraform.workspace}${path.module}${path.root}"`, "dev.."},
	{`local.missing`, "unknown"},
}

func TestExpressions(t *testing.T) {
	for _, row := range expressions {
		for name, source := range (files{
			"main.tf":      fmt.Sprintf(probe, row[0]),
			"main.tf.json": fmt.Sprintf(`{"resource": {"t": {"r": {"v": %q}}}}`, "${"+row[0]+"}"),
		}) {
			c := load(t, files{name: source}, Options{})
			expect(t, name+" "+row[0], show(c.Resources(every)[0].Value("v")), row[1])
		}
	}
}

func TestVariablePrecedence(t *testing.T) {
	content := files{"main.tf": `variable "v" { default = "default" }` + "\n" + fmt.Sprintf(probe, "var.v"), "x.tfvars": `v = "file"`}
	var o Options
	check := func(want string) {
		t.Helper()
		expect(t, "var.v", show(load(t, content, o).Resources(every)[0].Value("v")), want)
	}
	check("default")
	o.Env = []string{"TF_VAR_v=a=b", "TF_VAR_undeclared=1"}
	check("a=b")
	for _, name := range []string{"terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars"} {
		content[name] = fmt.Sprintf("\ufeffv = %q\r\n", name)
		if strings.HasSuffix(name, ".json") {
			content[name] = fmt.Sprintf(`{"v": %q}`, name)
		}
		check(name)
	}
	for _, step := range []struct {
		option VarOption
		want   string
	}{
		{VarOption{Value: "v=flag"}, "flag"},
		{VarOption{File: true, Value: "x.tfvars"}, "file"},
		{VarOption{File: true, Value: "/dev/fd/63"}, "unknown"},
		{VarOption{Value: "v=[1]"}, "[1]"},
	} {
		o.Vars = append(o.Vars, step.option)
		check(step.want)
	}
	o.VarsUnknown = true
	check("unknown")
}

func TestVariableTypes(t *testing.T) {
	for _, row := range [][4]string{
		{`type = bool`, `v=false`, `var.v == false`, "true"},
		{`type = bool`, `v=maybe`, `var.v`, "unknown"},
		{`type = string`, `other=1`, `var.v`, "unknown"},
		{`type = set(string)`, `v=["b","a"]`, `var.v`, "a,b"},
		{`type = map(object({a = optional(string, "d")}))`, `v={k={}}`, `var.v.k.a`, "d"},
		{"type = any\ndefault = 1", `v=null`, `var.v`, "unset"},
		{"type = any\ndefault = 1\nnullable = false", `v=null`, `var.v`, "1"},
	} {
		c := load(t, files{"main.tf": "variable \"v\" {\n" + row[0] + "\n}\n" + fmt.Sprintf(probe, row[2])},
			Options{Vars: []VarOption{{Value: row[1]}}})
		expect(t, row[0]+" "+row[1], show(c.Resources(every)[0].Value("v")), row[3])
	}
}

func TestASavedPlanLeavesOnlyEphemeralVariablesToTheRun(t *testing.T) {
	c := load(t, files{"terraform.tfvars": "a = \"later\"\ne = \"later\"", "main.tf": `
		variable "a" { default = "default" }
		variable "b" {}
		variable "e" { ephemeral = true }
		` + fmt.Sprintf(probe, "[var.a, var.b, var.e]")}, Options{SavedPlan: "plan", Values: map[string]cty.Value{"b": cty.StringVal("saved")}})
	expect(t, "variables", show(c.Resources(every)[0].Value("v")), "default,saved,later")
}

func TestWritten(t *testing.T) {
	for _, row := range [][3]string{
		{"p.tf", `provider "helm" { kubernetes = { host = "https://${local.a}" } }`, `"https://${local.a}"`},
		{"p.tf", "\ufeffprovider \"helm\" {\r\nkubernetes { host = local.a }\r\n}", "local.a"},
		{"p.tf", `provider "helm" { kubernetes = local.all }`, ""},
		{"p.tf.json", `{"provider": {"helm": {"kubernetes": {"host": "${local.a}"}}}}`, ""},
	} {
		expect(t, row[1], load(t, files{row[0]: row[1]}, Options{}).Providers()[0].Value("kubernetes", "host").Written(), row[2])
	}
}
