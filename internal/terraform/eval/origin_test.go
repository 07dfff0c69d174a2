package eval

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
)

const sourcedModule = `
variable "conn" { default = {} }
variable "on" { default = true }
resource "c" "this" { count = var.on ? 1 : 0 }
output "url" { value = "${c.this[0].endpoint}/x" }
output "all" { value = c.this[*].endpoint }
output "conn" { value = { host = c.this[0].endpoint, name = c.this[0].name } }
output "endpoint" { value = element(concat(c.this.*.endpoint, [""]), 0) }
output "authority" { value = c.this[0].certificate_authority }
output "ca" { value = try(c.this[0].certificate_authority[0].data, null) }
output "echo" { value = var.conn.host }
`

var sourcedRoot = `
resource "c" "a" {}
resource "c" "off" { count = 0 }
resource "c" "keyed" { for_each = { x = 1, y = 2 } }
data "d" "b" {}
variable "yes" { default = true }
locals {
	conn  = { host = c.a.endpoint, token = data.d.b.token, port = 443 }
	key   = "x"
	loop  = local.loop.x
	hosts = { for k, v in { a = c.a, b = data.d.b } : k => v.host }
}
` + localCall("m", "m", "conn = local.conn") + localCall("none", "m", "count = 0") +
	localCall("each", "m", "for_each = { p = { host = c.a.p }, q = { host = c.a.q } }; conn = each.value")

func showSources(all []Source) string {
	var names []string
	for _, s := range all {
		names = append(names, strings.TrimSuffix(s.Address+":"+s.Attribute, ":"))
	}
	return strings.Join(names, " ")
}

func TestSources(t *testing.T) {
	for _, row := range [][2]string{
		{`"c.a.id"`, ``},
		{`c.a`, `c.a`},
		{`c.undeclared.id`, ``},
		{`local.loop`, ``},
		{`base64decode(data.d.b.ca[0].data)`, `data.d.b:ca`},
		{`"https://${c.a["host"]}:${local.conn.port}"`, `c.a:host`},
		{`local.conn`, `c.a:endpoint data.d.b:token`},
		{`local.conn.host`, `c.a:endpoint`},
		{`local.conn.port`, ``},
		{`local.hosts.b`, `data.d.b:host`},
		{`var.yes ? c.a.x : c.a.y`, `c.a:x`},
		{`!var.yes ? c.a.x : ""`, ``},
		{`data.d.b.on ? c.a.x : c.a.y`, `c.a:x c.a:y data.d.b:on`},
		{`length(c.off) > 0 ? c.off[0].x : ""`, `c.off[0]:x`},
		{`length([c.a.x])`, ``},
		{`try(c.off[0].endpoint, "")`, `c.off[0]:endpoint`},
		{`try(local.key, c.a.x)`, ``},
		{`try(local.conn.missing, c.a.x)`, `c.a:x`},
		{`coalesce(c.a.x, "b", c.a.y)`, `c.a:x`},
		{`one(c.off[*].x)`, `c.off[*]:x`},
		{`one(c.off).x`, `c.off[*]:x`},
		{`one(c.a[*].x)`, `c.a:x`},
		{`join("", c.off.*.x)`, `c.off[*]:x`},
		{`flatten(c.off[*].ca[*].data)[0]`, `c.off[*]:ca`},
		{`c.keyed[local.key].x`, `c.keyed["x"]:x`},
		{`c.keyed[c.a.key].x`, `c.a:key c.keyed[*]:x`},
		{`values(c.keyed)[0].x`, `c.keyed[*]:x`},
		{`[for v in c.keyed : v.x]`, `c.keyed[*]:x`},
		{`[for k in ["x", "y"] : c.keyed[k].x if k != "x"]`, `c.keyed["y"]:x`},
		{`[for c in [{ a = 1 }] : c.a]`, ``},
		{`[c.a.x, c.a.y][1]`, `c.a:y`},
		{`element([c.a.x, c.a.y], 1)`, `c.a:y`},
		{`lookup(local.conn, "host", c.a.x)`, `c.a:endpoint`},
		{`lookup(local.conn, "other", c.a.x)`, `c.a:x`},
		{`merge(local.conn, { host = c.a.x }).host`, `c.a:x`},
		{`merge([local.conn, { a = c.a.x }]...).host`, `c.a:endpoint`},
		{`module.m.endpoint`, `module.m.c.this[*]:endpoint`},
		{`module.m.conn.name`, `module.m.c.this[0]:name`},
		{`module.m.echo`, `c.a:endpoint`},
		{`module.each["q"].echo`, `c.a:q`},
		{`module.each[c.a.key].conn.host`, `c.a:key module.each["p"].c.this[0]:endpoint module.each["q"].c.this[0]:endpoint`},
		{`try(module.none[0].ca, "")`, `module.none[0].c.this[0]:certificate_authority`},
		{`one(module.none[*].conn.host)`, `module.none[*].c.this[0]:endpoint`},
	} {
		for name, provider := range map[string]string{
			"p.tf":      "provider \"k\" {\nhost = " + row[0] + "\n}",
			"p.tf.json": fmt.Sprintf(`{"provider": {"k": {"host": %q}}}`, "${"+row[0]+"}"),
		} {
			c := load(t, files{"main.tf": sourcedRoot, "m/main.tf": sourcedModule, name: provider}, Options{})
			expect(t, name+": "+row[0], showSources(c.Providers()[0].Sources("host")), row[1])
		}
	}
}

func TestSourcesThroughBlocks(t *testing.T) {
	for _, provider := range []files{
		{"p.tf": "provider \"helm\" {\nkubernetes {\nhost = c.a.x\nexec { args = [c.a.y] }\n}\n}"},
		{"p.tf": `provider "helm" { kubernetes = { host = c.a.x, exec = { args = [c.a.y] } } }`},
		{"p.tf": "provider \"helm\" {\ndynamic \"kubernetes\" {\nfor_each = [c.a]\niterator = k\ncontent {\nhost = k.value.x\nexec { args = [k.value.y] }\n}\n}\n}"},
		{"p.tf.json": `{"provider": {"helm": {"kubernetes": [{"host": "${c.a.x}", "exec": [{"args": ["${c.a.y}"]}]}]}}}`},
	} {
		provider["main.tf"] = `resource "c" "a" {}`
		p, what := load(t, provider, Options{}).Providers()[0], fmt.Sprint(provider)
		expect(t, what, showSources(p.Sources()), "c.a:x c.a:y")
		expect(t, what, showSources(p.Sources("kubernetes", "host")), "c.a:x")
		expect(t, what, showSources(p.Sources("kubernetes", "exec")), "c.a:y")
		expect(t, what, showSources(p.Sources("kubernetes", "token")), "")
	}
}

func TestSourcesEndWhenLocalsDouble(t *testing.T) {
	sources := func(next string, length int) (string, error) {
		root := "resource \"c\" \"a\" {}\nprovider \"k\" { host = local.last }\nlocals {\nl0 = c.a.x\n"
		for i := range length {
			root += fmt.Sprintf("l%d = %s\n", i+1, strings.ReplaceAll(next, "L", fmt.Sprint("local.l", i)))
		}
		c := load(t, files{"main.tf": fmt.Sprintf("%slast = local.l%d\n}", root, length)}, Options{})
		if length > 40 {
			c.watch.left = 50 * time.Millisecond
		}
		return showSources(c.Providers()[0].Sources("host")), c.Err()
	}
	for next, length := range map[string]int{`"${L}${L}"`: 40, `try(L.p, L.q)`: 8} {
		if got, err := sources(next, length); got != "c.a:x" || err != nil {
			t.Errorf("%s: got %q, %v", next, got, err)
		}
	}
	_, err := sources(`try(L.p, L.q)`, 50)
	expectLimit(t, "a selection that doubles", err, "seconds of evaluation")
}

func TestKnownValuesHaveNoSources(t *testing.T) {
	for _, row := range expressions {
		r := load(t, files{"main.tf": fmt.Sprintf(probe, row[0]) + `resource "t" "x" {}`}, Options{}).Resources(every)[0]
		if got := r.Sources("v"); r.Value("v").Known && len(got) > 0 {
			t.Errorf("%s: got %v", row[0], got)
		}
	}
}

func TestSourcesOfEach(t *testing.T) {
	for arguments, want := range map[string]string{
		`for_each = { p = c.a.p, q = c.a.q }; input = each.value`: "c.a:p",
		`for_each = { p = c.a.p }; input = each.key`:              "",
		`for_each = c.keyed; input = each.value.x`:                "c.keyed[*]:x",
		`count = 1; input = c.off[count.index].x`:                 "c.off[0]:x",
		`count = 1; for_each = c.keyed; input = each.value`:       "",
	} {
		c := load(t, files{"main.tf": sourcedRoot + waiter("r", arguments), "m/main.tf": sourcedModule}, Options{})
		expect(t, arguments, showSources(c.Resources(func(s string) bool { return s == "terraform_data" })[0].Sources()), want)
	}
}

func TestMatches(t *testing.T) {
	s := Source{Address: `module.m[*].c.this[0]`, Block: "module.m.c.this"}
	for address, want := range map[string]bool{
		`module.m[3].c.this[0]`:          true,
		`module.m["a].\"["].c.this[0]`:   true,
		`module.m[3].c.this[*]`:          true,
		`module.m[3].c.this[1]`:          false,
		`module.m.c.this[0]`:             false,
		`module.m[3].data.c.this[0]`:     false,
		`module.m[3].module.n.c.this[0]`: false,
	} {
		if s.Matches(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestBlocksAndReferences(t *testing.T) {
	c := load(t, files{
		"main.tf": `resource "c" "off" { count = 0 }
			resource "c" "unnamed" { for_each = c.off[0].x }
			` + localCall("none", "m", "count = 0") + localCall("each", "m", "for_each = { p = false, q = true }; on = each.value") + call("far", ""),
		"m/main.tf":                       sourcedModule,
		"far/main.tf":                     localCall("m", "../m", "") + `output "host" { value = module.m.conn.host }`,
		".terraform/modules/modules.json": `{"Modules": [{"Key": "far", "Dir": "far"}]}`,
	}, Options{})
	var got []string
	for _, r := range c.Blocks(every) {
		line := fmt.Sprint(r.Block, " ", r.Certain, " ", r.Reference("endpoint"), " ", r.Reference("certificate_authority"), r.Reference("name"))
		for _, call := range r.Calls() {
			line += fmt.Sprint(" ", call.Name, ":", call.Installed)
		}
		got = append(got, line)
	}
	expect(t, "blocks", strings.Join(got, "\n"), `c.off false c.off[0].endpoint c.off[0].certificate_authority[0].datac.off[0].name
c.unnamed false  
module.none.c.this false module.none[0].endpoint module.none[0].ca none:false
module.each.c.this true module.each["q"].endpoint module.each["q"].ca each:false
module.far.module.m.c.this true module.far.host  far:true m:false`)
}

func TestValuesOfAPlanBeatAllOthers(t *testing.T) {
	c := load(t, files{"main.tf": "variable \"n\" { type = number }\n" + fmt.Sprintf(probe, "var.n == 2"), "terraform.tfvars": "n = 1"},
		Options{Vars: []VarOption{{Value: "n=3"}}, Values: map[string]cty.Value{"n": cty.StringVal("2")}})
	v := c.Resources(every)[0].Value("v")
	expect(t, "value and line", fmt.Sprint(show(v), " ", v.Range().Start.Line), "true 3")
}

func TestComments(t *testing.T) {
	native := `# of the file

# one
/* two */
// three
provider "k" { # four
	a = "# no ${{ b = 1 }.b}"
	exec { /* five */ }
} # six
provider "k" { alias = "b" }
locals { a = 1 } # of locals
provider "k" { alias = "c" }
# of nothing`
	const want = "k=one,two,three,four,five,six k.b= k.c="
	for _, row := range [][3]string{
		{"main.tf", native, want},
		{"main.tf", "\ufeff" + strings.ReplaceAll(native, "\n", "\r\n"), want},
		{"main.tf.json", `{"provider": {"k": {"//": "one", "exec": {"//": "no"}}}}`, "k=one"},
		{"main.tf.json", `{"provider": {"k": [{"a": "é"}, {"alias": "b", "//": ["one", "two"]}, {"alias": "c", "//": 1}]}}`, "k= k.b=one,two k.c="},
	} {
		c := load(t, files{row[0]: row[1]}, Options{})
		var got []string
		for _, p := range c.Providers() {
			got = append(got, p.Name+"="+strings.Join(c.Comments(p.Range, ""), ","))
		}
		expect(t, row[1], strings.Join(got, " "), row[2])
	}
}
