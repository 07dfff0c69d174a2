package eval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const clusterModule = `
variable "create" { default = true }
variable "name" { default = "" }
variable "outpost" { default = {} }
locals { create = var.create && length(var.outpost) == 0 }
resource "aws_eks_cluster" "this" {
  count = local.create ? 1 : 0
  name  = var.name
}
output "on" { value = local.create }
output "name" { value = var.name }
output "endpoint" { value = try(aws_eks_cluster.this[0].endpoint, null) }
`

func call(name, arguments string) string {
	return fmt.Sprintf("module %q {\nsource = \"acme/eks/aws\"\n%s\n}\n", name, strings.ReplaceAll(arguments, ";", "\n"))
}

func importTo(to string) string { return "import {\nid = 1\nto = " + to + "\n}\n" }

func TestClustersInModules(t *testing.T) {
	for _, row := range [][2]string{
		{call("a", `name = "dev"`), `a.C[0] dev`},
		{call("a", `create = false`), ``},
		{call("a", `count = 0`), ``},
		{call("a", `create = data.t.x.on; outpost = {a = 1}`), ``},
		{call("a", `create = data.t.x.on; name = "dev"`), `a.C[*] dev maybe`},
		{call("a", `name = random_pet.x.id`), `a.C[0] unknown`},
		{call("a", `count = 2; name = "c${count.index}"`), `a[0].C[0] c0|a[1].C[0] c1`},
		{call("a", `for_each = {x = true, y = false}; create = each.value; name = each.key`), `a["x"].C[0] x`},
		{call("a", `for_each = toset([t.x.id]); name = "n"`), `a[*].C[0] n maybe`},
		{call("a", `for_each = t.x.ids; create = false`), ``},
		{call("a", `lifecycle { enabled = false }`), ``},
		{call("a", `count = length(module.a)`), `a[*].C[0]  maybe`},
		{call("a", `name = module.b.name`) + call("b", `name = "n"; create = !module.a.on`), `a.C[0] n`},
		{call("a", `name = module.b[local.i].name`) + call("b", `count = 1; name = "n"; create = module.a.name == ""`) + `locals { i = 0 }`, `a.C[0] n`},
		{call("a", `name = one(module.b[*].name)`) + call("b", `count = 1; name = "n"; create = false`), `a.C[0] n`},
		{call("a", `name = values(module.b)[0].name`) + call("b", `for_each = {k = 1}; name = "n"; create = false`), `a.C[0] n`},
		{call("a", `name = module.b.endpoint`) + call("b", `create = false`), `a.C[0] unknown`},
		{call("a", `name = "n"`) + importTo(`module.a.aws_eks_cluster.this[0]`), `a.C[0] n imported`},
		{call("a", `name = "n"`) + importTo("module.a.aws_eks_cluster.this[0]\nfor_each = []"), `a.C[0] n`},
		{call("a", `name = "n"; create = t.x.on`) + importTo(`module.a.aws_eks_cluster.this[0]`), `a.C[*] n maybe imported`},
		{
			call("a", `name = "n"; for_each = toset(["x", "y"])`) + importTo("module.a[each.value].aws_eks_cluster.this[0]\nfor_each = [\"y\"]"),
			`a["x"].C[0] n|a["y"].C[0] n imported`,
		},
	} {
		c := load(t, files{
			"main.tf":                         row[0],
			".terraform/modules/eks/main.tf":  clusterModule,
			".terraform/modules/modules.json": `{"Modules": [{"Key": "a", "Dir": ".terraform/modules/eks"}, {"Key": "b", "Dir": ".terraform/modules/eks"}]}`,
		}, Options{})
		var got []string
		for _, r := range c.Resources(every) {
			line := strings.NewReplacer("module.", "", "aws_eks_cluster.this", "C").Replace(r.Address) + " " + show(r.Value("name"))
			if !r.Certain {
				line += " maybe"
			}
			if r.Imported {
				line += " imported"
			}
			got = append(got, line)
		}
		expect(t, row[0], strings.Join(got, "|"), row[1])
	}
}

func TestProviders(t *testing.T) {
	c := load(t, files{
		"main.tf": `
			terraform {
				required_providers {
					k8s = { source = "registry.example/HashiCorp/kubernetes" }
				}
			}
			provider "k8s" { host = "default" }
			provider "k8s" {
				alias = "blue"
				host  = "blue"
			}
			provider "k8s" {
				alias    = "many"
				for_each = { x = "ex" }
				host     = each.value
			}
			module "inherits" { source = "./m" }
			module "keyed" {
				source    = "./m"
				for_each  = { x = 1 }
				providers = { kubernetes = k8s.many[each.key] }
			}
			module "passed" {
				source    = "./m"
				providers = { kubernetes = k8s.blue }
			}
			resource "kubernetes_secret" "s" { provider = k8s.blue }`,
		"z.tf.json": `{"module": {"json": {"source": "./m", "providers": {"kubernetes": "k8s.blue"}}}}`,
		"m/main.tf": "resource \"kubernetes_secret\" \"s\" {}\nresource \"helm_release\" \"r\" {}",
	}, Options{})
	var got []string
	seen := map[string]*Provider{}
	for _, r := range c.Resources(every) {
		p := r.Provider()
		if old := seen[p.Address]; old != nil && old != p {
			t.Errorf("%s has two pointers", p.Address)
		}
		seen[p.Address] = p
		got = append(got, p.Type+":"+show(p.Value("host")))
	}
	expect(t, "providers", strings.Join(got, " "),
		"kubernetes:blue kubernetes:default helm:unset kubernetes:ex helm:unset kubernetes:blue helm:unset kubernetes:blue helm:unset")
}

func TestPathsThroughBlocks(t *testing.T) {
	dynamic := func(over string) string {
		return "dynamic \"kubernetes\" {\nfor_each = " + over + "\ncontent { host = kubernetes.value }\n}"
	}
	for _, row := range [][2]string{
		{`kubernetes { host = "h" }`, "h"},
		{`kubernetes = { host = "h", token = t.x.id }`, "h"},
		{`kubernetes = { host = null }`, "unset"},
		{`kubernetes = t.x.settings`, "unknown"},
		{`kubernetes {}`, "unset"},
		{dynamic(`["h"]`), "h"},
		{dynamic(`[]`), "unset"},
		{dynamic(`t.x.hosts`), "unknown"},
		{`{"kubernetes": [{"host": "h"}]}`, "h"},
		{`{"dynamic": {"kubernetes": {"for_each": ["h"], "iterator": "i", "content": {"host": "${i.value}"}}}}`, "h"},
	} {
		content := files{"r.tf": `resource "helm_release" "r" {}`}
		if row[0][0] == '{' {
			content["p.tf.json"] = `{"provider": {"helm": ` + row[0] + `}}`
		} else {
			content["p.tf"] = "provider \"helm\" {\n" + row[0] + "\n}"
		}
		expect(t, row[0], show(load(t, content, Options{}).Resources(every)[0].Provider().Value("kubernetes", "host")), row[1])
	}
}

func TestWhichFilesCount(t *testing.T) {
	content := files{
		"main.tf":            "\ufeffterraform {\r\n backend \"s3\" {}\r\n}\r\nresource \"t\" \"r\" {\r\n v = \"tf\"\r\n w = 1\r\n}\r\n",
		"main.tofu":          "terraform {\ncloud {}\n}\n" + fmt.Sprintf(probe, `"tofu"`),
		"a_override.tf.json": `{"resource": {"t": {"r": {"w": 2}}}}`,
		".hidden.tf":         "{",
		"main.tf~":           "{",
	}
	for tofu, want := range map[bool]string{false: "tf 2 s3", true: "tofu 2 cloud"} {
		c := load(t, content, Options{Tofu: tofu})
		r, dir := c.Resources(every)[0], c.options.Dir
		written, err := ReadBackend(dir, tofu)
		backend := written.Type
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "read", show(r.Value("v"))+" "+show(r.Value("w"))+" "+backend, want)
		if want := []string{dir, filepath.Join(dir, "a_override.tf.json"), r.Range.Filename}; !slices.Equal(c.Files(), want) {
			t.Errorf("files: got %q, want %q", c.Files(), want)
		}
	}
}

func TestBadInput(t *testing.T) {
	for want, content := range map[string]files{
		"main.tf:2: Invalid expression":                              {"main.tf": "locals {\na = \n}"},
		`main.tf:1: module "a" is not installed: run terraform init`: {"main.tf": call("a", "")},
		`module "b" is not installed: run terraform init`:            {"main.tf": `module "b" { source = "./gone" }`},
		"modules.json is damaged":                                    {"main.tf": call("a", ""), ".terraform/modules/modules.json": "{"},
		"calls itself":                                               {"main.tf": `module "a" { source = "./" }`},
		`b.tf:1: "resource.t.r" is already declared`:                 {"a.tf": `resource "t" "r" {}`, "b.tf": `resource "t" "r" {}`},
		"terraform.tfvars.json:1: ":                                  {"terraform.tfvars.json": `{"v": hunter}`},
	} {
		_, err := Load(Options{Dir: write(t, content)})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkResources(b *testing.B) {
	for _, modules := range []int{50, 500} {
		content := files{}
		for m := range modules {
			content["main.tf"] += fmt.Sprintf("module \"m%d\" { source = \"./m%[1]d\" }\n", m)
			source := clusterModule
			for r := range 39 {
				source += fmt.Sprintf("resource \"t\" \"r%d\" { count = local.create ? 1 : 0 }\n", r)
			}
			content[fmt.Sprintf("m%d/main.tf", m)] = source
		}
		dir := write(b, content)
		b.Run(fmt.Sprint(modules*40), func(b *testing.B) {
			for b.Loop() {
				if c, err := Load(Options{Dir: dir}); err != nil || len(c.Resources(every)) != modules*40 {
					b.Fatal("resources are missing:", err)
				}
			}
		})
	}
}
