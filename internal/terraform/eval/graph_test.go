package eval

import (
	"fmt"
	"strings"
	"testing"
)

func waiter(name, arguments string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n%s\n}\n", name, strings.ReplaceAll(arguments, ";", "\n"))
}

func localCall(name, dir, arguments string) string {
	return fmt.Sprintf("module %q {\nsource = \"./%s\"\n%s\n}\n", name, dir, strings.ReplaceAll(arguments, ";", "\n"))
}

// dependencies lists, for each block, what it depends on.
func dependencies(c *Config) map[string]string {
	short := strings.NewReplacer("terraform_data.", "", "module.", "")
	all, found := c.Blocks(every), map[string]string{}
	for _, r := range all {
		var names []string
		for _, other := range all {
			if r.DependsOn(other) {
				names = append(names, short.Replace(other.Block))
			}
		}
		found[short.Replace(r.Block)] = strings.Join(names, " ")
	}
	return found
}

// The arguments of a resource, and the blocks that terraform graph has it wait for.
var waits = [][2]string{
	{`input = "terraform_data.a"`, ""},
	{`input = true ? terraform_data.a.id : terraform_data.b.id`, "a b"},
	{`input = local.both.a`, "a b"},
	{`input = resource.terraform_data.a.id`, "a"},
	{`input = [for terraform_data in [{a = 1}] : terraform_data.a]`, ""},
	{`count = 0; depends_on = [terraform_data.off]`, "a off"},
	{`for_each = terraform_data.b.input`, "b"},
	{`lifecycle { replace_triggered_by = [terraform_data.a.id] }`, "a"},
	{`provisioner "local-exec" { command = terraform_data.b.id }`, "b"},
	{`input = module.m.constant`, ""},
	{`input = module.m.x`, "a m.x"},
	{`input = module.m.late`, "b m.y"},
	{`input = module.m`, "a b m.x m.y m.hidden"},
	{`depends_on = [module.m]`, "a b m.x m.y m.hidden"},
	{`depends_on = [module.m.x]`, "a m.x"},
	{`input = module.counted[0].constant`, "a"},
	{`input = module.counted[*].constant`, "a counted.x counted.y counted.hidden"},
	{`input = module.counted[local.zero].constant`, "a counted.x counted.y counted.hidden"},
	{`input = module.after.constant`, "b"},
	{`depends_on = [module.outer]`, "b outer.inner.x outer.inner.y outer.inner.hidden"},
}

func waitingRoot() files {
	root := waiter("a", "") + waiter("b", "") + waiter("off", "count = 0; input = terraform_data.a.id") +
		"locals {\nzero = 0\nboth = { a = terraform_data.a.id, b = terraform_data.b.id }\n}\n" +
		localCall("m", "m", "x = terraform_data.a.id; y = terraform_data.b.id") +
		localCall("counted", "m", "count = terraform_data.a.input") +
		localCall("after", "m", "depends_on = [terraform_data.b]") +
		localCall("outer", "outer", "depends_on = [terraform_data.b]")
	for i, row := range waits {
		root += waiter(fmt.Sprint("r", i), row[0])
	}
	return files{
		"main.tf":       root,
		"outer/main.tf": localCall("inner", "../m", ""),
		"m/main.tf": waiter("x", "input = var.x") + waiter("y", "input = var.y") + waiter("hidden", "") + `
			variable "x" { default = "" }
			variable "y" { default = "" }
			output "constant" { value = 1 }
			output "x" { value = terraform_data.x.id }
			output "late" {
				value      = 1
				depends_on = [terraform_data.y]
			}`,
	}
}

func TestDependsOn(t *testing.T) {
	got := dependencies(load(t, waitingRoot(), Options{}))
	for i, row := range waits {
		expect(t, row[0], got[fmt.Sprint("r", i)], row[1])
	}
	expect(t, "in a module that waits", got["outer.inner.hidden"], "b")
	expect(t, "beside an input that waits", got["m.hidden"], "")
}

func TestDependsOnThroughProvidersAndJSON(t *testing.T) {
	got := dependencies(load(t, files{
		"main.tf": waiter("a", "") + waiter("b", "") + localCall("m", "m", "providers = { k = k.blue }") + `
			ephemeral "e" "token" { name = terraform_data.b.id }
			data "d" "x" { name = terraform_data.a.id }
			provider "k" { host = data.d.x.host }
			provider "k" {
				alias = "blue"
				dynamic "exec" {
					for_each = []
					content { token = ephemeral.e.token.value }
				}
			}
			resource "k_map" "plain" {}`,
		"m/main.tf": `resource "k_map" "passed" {}`,
		"more.tf.json": `{"resource": {"terraform_data": {
			"quoted": {"depends_on": ["terraform_data.a"], "input": "terraform_data.b"},
			"nested": {"x": [{"y": "${terraform_data.b.id}"}]},
			"replaced": {"lifecycle": [{"replace_triggered_by": ["terraform_data.a.id"]}]}}}}`,
	}, Options{}))
	for name, want := range map[string]string{"k_map.plain": "a data.d.x", "m.k_map.passed": "b", "quoted": "a", "nested": "b", "replaced": "a"} {
		expect(t, name, got[name], want)
	}
}

func TestNodeGroupWaitsOnlyThroughTheInputItUses(t *testing.T) {
	for dependsOn, want := range map[string]bool{"depends_on = [var.wait]": true, "": false} {
		c := load(t, files{
			"main.tf": localCall("eks", "eks", "groups = { one = {} }"),
			"eks/main.tf": `variable "groups" { default = {} }
				resource "aws_eks_cluster" "this" { count = 1 }
				resource "kubernetes_config_map" "aws_auth" { depends_on = [aws_eks_cluster.this] }
				` + localCall("groups", "groups", "groups = var.groups; name = aws_eks_cluster.this[0].name; wait = [kubernetes_config_map.aws_auth]"),
			"eks/groups/main.tf": `variable "groups" {}
				variable "name" {}
				variable "wait" {}
				resource "aws_eks_node_group" "workers" {
					for_each     = var.groups
					cluster_name = var.name
					` + dependsOn + "\n}",
		}, Options{})
		all := c.Blocks(every)
		if auth, group := all[1], all[2]; group.DependsOn(auth) != want || auth.DependsOn(group) || !group.DependsOn(all[0]) || !group.Certain {
			t.Errorf("with %q: got %v", dependsOn, dependencies(c))
		}
	}
}

func TestDependsOnInCyclesAndLongChains(t *testing.T) {
	var root strings.Builder
	root.WriteString(waiter("a", "") + waiter("r", "input = local.l20000") + waiter("p", "input = terraform_data.q") + waiter("q", "input = terraform_data.p"))
	root.WriteString("locals {\nl0 = terraform_data.a.id\n")
	for i := range 20_000 {
		fmt.Fprintf(&root, "l%d = local.l%d\n", i+1, i)
	}
	got := dependencies(load(t, files{"main.tf": root.String() + "}"}, Options{}))
	expect(t, "chain", got["r"], "a")
	expect(t, "cycle", got["p"], "p q")
}

func BenchmarkDependsOnAndSources(b *testing.B) {
	for _, modules := range []int{50, 500} {
		root, inner := waiter("first", ""), "variable \"in\" {}\noutput \"out\" { value = terraform_data.r39.id }\n"+waiter("r0", "input = var.in")
		for i := 1; i < 40; i++ {
			inner += waiter(fmt.Sprint("r", i), fmt.Sprintf("input = try(terraform_data.r%d.id, var.in)", i-1))
		}
		for i, from := 0, "terraform_data.first.id"; i < modules; i++ {
			root += localCall(fmt.Sprint("m", i), "m", "in = "+from)
			from = fmt.Sprintf("module.m%d.out", i)
		}
		dir := write(b, files{"main.tf": root, "m/main.tf": inner})
		b.Run(fmt.Sprint(modules*40), func(b *testing.B) {
			for b.Loop() {
				c, err := Load(Options{Dir: dir})
				if err != nil {
					b.Fatal(err)
				}
				all := c.Blocks(every)
				for _, r := range all[1:] {
					if !r.DependsOn(all[0]) || len(r.Sources("input")) == 0 {
						b.Fatal(r.Address)
					}
				}
			}
		})
	}
}
