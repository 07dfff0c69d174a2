package guard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kguard/e2e/sample"
	"kguard/internal/kubeconfig"

	"k8s.io/client-go/tools/clientcmd"
)

func guardNative(d *kubeconfig.Document) []Change {
	return Installer{Kguard: guardPath, Native: true}.Install(d)
}

// withProfiles gives the test the AWS profiles default and p, and no others.
func withProfiles(t *testing.T) {
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	home := t.TempDir()
	const keys = "aws_access_key_id = a\naws_secret_access_key = b\n"
	path := filepath.Join(home, "credentials")
	if err := os.WriteFile(path, []byte("[default]\n"+keys+"[p]\n"+keys), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", home) // this machine's aws may be a shim
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", path)
	t.Setenv("AWS_REGION", "us-west-2")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
}

func running(line string) string {
	words := strings.Fields(line)
	return devAndNeighbour(execUser("command: " + words[0] + ", args: [" + strings.Join(words[1:], ", ") + "]"))
}

func devCommand(text string) string {
	return commandLine(sample.Must(clientcmd.Load([]byte(text))).AuthInfos["dev"].Exec)
}

func TestNativeConvertsAndGivesBack(t *testing.T) {
	withProfiles(t)
	for line, flags := range map[string]string{
		"aws eks get-token --cluster-name dev":                                       "--cluster-name dev",
		"aws --region r eks get-token --cluster-name dev --output json --role a":     "--cluster-name dev --region r --role-arn a",
		"/usr/bin/aws --profile=p eks --output=json get-token --cluster-name=dev":    "--cluster-name dev --profile p",
		"aws --region old eks get-token --cluster-name eks --region r --role-arn=a=": "--cluster-name eks --region r --role-arn a=",
	} {
		plain := running(line)
		wrapped, _ := operate(t, plain, guardUsers)
		for _, text := range []string{plain, wrapped} {
			native, changes := operate(t, text, guardNative)
			if devCommand(native) != guardPath+" token "+flags || changes[0].Action != Converted {
				t.Errorf("%s: got %+v\n%s", line, changes[0], native)
			}
			for _, again := range []func(*kubeconfig.Document) []Change{guardNative, guardUsers} {
				if got, changes := operate(t, native, again); got != native || changes[0].Action != Unchanged || !changes[0].Native {
					t.Errorf("%s: again: %+v\n%s", line, changes[0], got)
				}
			}
			moved, _ := operate(t, native, func(d *kubeconfig.Document) []Change { return Installer{Kguard: "/new/kg"}.Install(d) })
			if devCommand(moved) != "/new/kg token "+flags || !kubeconfig.IsGuard(sample.Must(clientcmd.Load([]byte(moved))).AuthInfos["dev"]) {
				t.Errorf("%s: moved:\n%s", line, moved)
			}
			for _, text := range []string{native, moved} {
				if got, _ := operate(t, text, unguardUsers); got != plain {
					t.Errorf("%s: given back:\n%s", line, got)
				}
			}
		}
	}
}

func TestNativeLeavesWhatCouldDiffer(t *testing.T) {
	withProfiles(t)
	const get = " eks get-token --cluster-name s3cret"
	for line, why := range map[string]string{
		"aws-vault exec p -- aws" + get:                 "directly",
		"gke-gcloud-auth-plugin s3cret":                 "directly",
		"/home/user/bin/aws" + get:                      "wrapper",
		"./aws" + get:                                   "wrapper",
		"aws-iam-authenticator token -i s3cret":         "role sessions",
		"aws s3cret":                                    "does not run",
		"aws eks get-token --cluster-id s3cret":         "only the AWS CLI",
		"aws --endpoint-url=s3cret" + get:               "only the AWS CLI",
		"aws" + get + " --no-verify-ssl":                "only the AWS CLI",
		"aws" + get + " --prof p":                       "only the AWS CLI",
		"aws" + get + " --profile":                      "only the AWS CLI",
		"aws" + get + " --profile=":                     "only the AWS CLI",
		"aws" + get + " more":                           "only the AWS CLI",
		"aws" + get + " --output text":                  "not JSON",
		"aws" + get + " --role 'file://s3cret'":         "from a file",
		"aws eks get-token":                             "no cluster",
		"kguard token --role-arn s3cret -- aws" + get:   "gives kguard arguments",
		"kguard token --cluster-name s3cret --verbose=": "gives kguard arguments",
	} {
		want, _ := operate(t, running(line), guardUsers)
		got, changes := operate(t, running(line), guardNative)
		if c := changes[0]; got != want || c.Native || !strings.Contains(c.NotNative, why) || strings.Contains(c.NotNative, "s3cret") {
			t.Errorf("%s: want %q, got %+v\n%s", line, why, c, got)
		}
	}
}

func TestNativeKeepsServer(t *testing.T) {
	withProfiles(t)
	got, _ := operate(t, running("kguard token --server u -- aws eks get-token --cluster-name dev"), guardNative)
	if devCommand(got) != guardPath+" token --server u --cluster-name dev" {
		t.Error(got)
	}
}

func TestUnguardGivesBackWhatTheFlagsSayNow(t *testing.T) {
	withProfiles(t)
	native, _ := operate(t, running("/usr/bin/aws eks get-token --cluster-name=dev"), guardNative)
	edited := func(flags string) string { return strings.Replace(native, "--cluster-name, dev", flags, 1) }
	for text, want := range map[string]string{
		edited("--cluster-name, prod"):             "/usr/bin/aws eks get-token --cluster-name prod --output json",
		edited("--cluster-name, dev, --profile=p"): "/usr/bin/aws eks get-token --cluster-name dev --output json --profile p",
		edited("--server=u, --cluster-name=dev"):   "/usr/bin/aws eks get-token --cluster-name=dev",

		running("kguard token --role-arn a --region r --cluster-name dev"): "aws --region r eks get-token --cluster-name dev --output json --role a",
	} {
		if got, _ := operate(t, text, unguardUsers); got != running(want) {
			t.Errorf("want %s, got\n%s", want, got)
		}
	}
}

func TestNativeFormatVersion1(t *testing.T) {
	withProfiles(t)
	native := string(sample.Must(os.ReadFile("testdata/native-v1.yaml")))
	plain := string(sample.Must(os.ReadFile("testdata/unconverted-v1.yaml")))
	if got, _ := operate(t, native, unguardUsers); got != plain {
		t.Errorf("given back:\n%s", got)
	}
	if got, _ := operate(t, plain, func(d *kubeconfig.Document) []Change {
		return Installer{Kguard: "/opt/bin/kg", Native: true}.Install(d)
	}); got != native {
		t.Errorf("converted:\n%s", got)
	}
}
