//go:build e2e

package e2e

import (
	"archive/zip"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"kguard/e2e/lab"
)

// The caps on a process's memory, in bytes.
const (
	streamCap = 256 << 20
	planCap   = 1 << 30
)

// capped also gives the command a parent of its own, since a client is told each refusal once.
func capped(memory int, command ...string) []string {
	return slices.Concat([]string{"sh", "-c", `unset GOGC; "$@"; exit`, "sh", "prlimit", fmt.Sprint("--data=", memory)}, command)
}

// request asks for a token for the cluster, as bound to the root.
func request(s *lab.Scenario, root string, c *lab.Cluster, memory int) *lab.Result {
	return s.Run(capped(memory,
		"env", "KGUARD_TF_DIR="+s.Path(root), "KUBERNETES_EXEC_INFO="+c.ExecInfo(),
		"kguard", "token", "--cluster-name", c.Name, "--region", "us-west-2",
	)...)
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const s3Backend = `{"version":3,"backend":{"type":"s3","config":{"bucket":"states","key":"root"}}}`

func TestLimitsEndAnEndlessPull(t *testing.T) {
	s := theLab.Scenario(t)
	s.Write("root/main.tf", "")
	s.Write("root/.terraform/terraform.tfstate", s3Backend)
	s.Setenv("KGUARD_PULL_TIMEOUT", "2m") // the lab's cores are shared
	for script, cause := range map[string]string{"yes": "does not parse", "yes ' '": "is past kguard's limit of 256 MiB"} {
		s.Setenv("KGUARD_TERRAFORM_BINARY", s.Script("pull", script))
		request(s, "root", s.Dev, 2*planCap).Refused("unknown-target").Says(s.Path("root")).Says("what it printed " + cause)
	}
}

func TestLimitsRefuseFiles(t *testing.T) {
	s := theLab.Scenario(t)
	const depth = 500_000
	nested := strings.Repeat("[", depth) + strings.Repeat("]", depth)
	roots := 0
	refuses := func(name, limit string, write func(path string)) {
		t.Helper()
		roots++
		root := fmt.Sprint("root", roots)
		s.Write(root+"/main.tf", "")
		s.Write(root+"/"+name, "")
		write(root + "/" + name)
		request(s, root, s.Dev, planCap).Refused("unknown-target").Says(name + " is past kguard's limit of " + limit)
		noError(t, os.RemoveAll(s.Path(root)))
	}
	text := func(content string) func(string) { return func(name string) { s.Write(name, content) } }
	sparse := func(name string) { noError(t, os.Truncate(s.Path(name), 100<<30)) }

	refuses("a.tf", "10000 levels", text("locals { a = "+nested+" }"))
	refuses("a.tf.json", "10000 levels", text(`{"locals":{"a":`+nested+`}}`))
	refuses("a.auto.tfvars", "10000 levels", text("a = "+nested))
	refuses("a.auto.tfvars.json", "10000 levels", text(`{"a":`+nested+`}`))
	refuses("terraform.tfstate", "256 MiB", sparse)
	for _, name := range []string{"a.tf", "terraform.tfvars", ".terraform/terraform.tfstate", ".terraform/environment"} {
		refuses(name, "16 MiB", sparse)
	}

	// Each module calls the next twice.
	const calls = `module "a" { source = "../m%[1]d" }` + "\n" + `module "b" { source = "../m%[1]d" }`
	for i := range 40 {
		s.Write(fmt.Sprintf("m%d/main.tf", i), fmt.Sprintf(calls, i+1))
	}
	s.Write("m40/main.tf", "")
	request(s, "m0", s.Dev, streamCap).Refused("unknown-target").Says("main.tf:").Says("limit of 100000 instances")
	request(s, "m30", s.Dev, streamCap).Succeeds().Says(anyToken)
}

// A limit that evaluation meets is a refusal each time, and no answer is kept from it.
func TestLimitsEndEvaluation(t *testing.T) {
	s := theLab.Scenario(t)
	const cluster = `resource "aws_eks_cluster" "this" { count = %s }`
	s.Write("huge/main.tf", fmt.Sprintf(cluster, "1e9"))
	for range 2 {
		request(s, "huge", s.Dev, planCap).Refused("unknown-target").Says("main.tf:1").Says("limit of 100000 instances")
	}
	s.Run("env", "--chdir", "huge", "kguard", "check").Fails().Says("limit of 100000 instances")
	s.Write("none/main.tf", fmt.Sprintf(cluster, "0"))
	request(s, "none", s.Dev, planCap).Succeeds().Says(anyToken)

	s.Write("product/main.tf", "module \"each\" {\n source = \"./each\"\n count = 50000\n}")
	s.Write("product/each/main.tf", fmt.Sprintf(cluster, "50000"))
	request(s, "product", s.Dev, planCap).Refused("unknown-target").Says("limit of 100000 instances")
}

func TestLimitsRefusePlans(t *testing.T) {
	s := theLab.Scenario(t)
	s.Write("main.tf", "")
	check := func(plan string) *lab.Result { return s.Run(capped(planCap, "kguard", "check", plan)...) }
	const start = `{"format_version":"1.2","planned_values":{},"variables":{"a":{"value":`
	nested := func(depth int) string { return start + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}}}" }
	s.Write("usual.json", nested(100))
	check("usual.json").Succeeds()
	s.Write("deep.json", nested(1_000_000))
	check("deep.json").Fails().Says("deep.json is not a plan")
	check("/dev/zero").Fails().Says("/dev/zero is past kguard's limit of 256 MiB")

	s.Setenv("KGUARD_TERRAFORM_BINARY", s.Script("show", "touch shown; exec cat /dev/zero"))
	writeZeros(t, s.Path("bomb"), 300)
	check("bomb").Fails().Says("bomb is past kguard's limit of 256 MiB for a part")
	s.Run("test", "-e", "shown").Fails()
	writeZeros(t, s.Path("saved"), 1)
	check("saved").Fails().Says("saved is past kguard's limit of 256 MiB as JSON")
}

// writeZeros writes a saved plan that unpacks to so many mebibytes.
func writeZeros(t *testing.T, path string, mebibytes int) {
	t.Helper()
	f, err := os.Create(path)
	noError(t, err)
	archive := zip.NewWriter(f)
	plan, err := archive.Create("tfplan")
	noError(t, err)
	zeros := make([]byte, 1<<20)
	for range mebibytes {
		_, err = plan.Write(zeros)
		noError(t, err)
	}
	noError(t, archive.Close())
	noError(t, f.Close())
}
