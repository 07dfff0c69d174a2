package guard

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/clientcmd"

	"kguard/e2e/sample"
	"kguard/internal/kubeconfig"
	"kguard/internal/store/safefile"
	"kguard/internal/token/issuer"
)

// FuzzEditor wants kguard to read what client-go reads. An edit may be refused, but
// one that is made means to client-go what was asked for, and no more.
func FuzzEditor(f *testing.F) {
	for _, text := range []string{
		"", "# alone", sample.HandKept, fromAWS, sample.BOM + strings.ReplaceAll(sample.HandKept, "\n", "\r\n"),
		strings.ReplaceAll(sample.HandKept, "\n", "\r"), `{"users":[{"name":"a\/b","user":null}]}`,
		`{"users":[{"name":"a","user":{"exec":{"command":"aws","args":null}}}],"clusters":null}`,
		"x: &x {command: aws, args: &l [a]}\nusers:\n- name: a\n  user: &u\n    exec: {<<: *x}\n- {name: b, user: *u}\n---\nmore: 1\n",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := sample.Save(t, string(data), 0o600)
		_, ours := kubeconfig.Load([]string{path})
		if safefile.IsPast(ours) {
			return
		}
		want, theirs := clientcmd.Load(data)
		if (ours == nil) != (theirs == nil) {
			t.Fatalf("kguard: %v; client-go: %v", ours, theirs)
		}
		d, err := kubeconfig.NewDocument("/home/user/.kube/config", data)
		if err != nil {
			return
		}
		d.SetCurrentContext("dev")
		changes := Installer{Kguard: guardPath}.Install(d)
		edited, err := d.Render()
		if err != nil || edited == nil {
			return
		}
		got := sample.Must(clientcmd.Load(edited))
		want.CurrentContext = "dev"
		for _, c := range changes {
			if c.Action == Skipped {
				continue
			}
			was, is := want.AuthInfos[c.User], got.AuthInfos[c.User]
			if !kubeconfig.IsGuard(is) || !is.Exec.ProvideClusterInfo || !kubeconfig.IsGuard(was) && !slices.Equal(kubeconfig.Unwrapped(is)[1:], was.Exec.Args) {
				t.Fatalf("%s is not its old command behind kguard:\n%s", c.User, edited)
			}
			was.Exec.Command, was.Exec.Args, was.Exec.ProvideClusterInfo = is.Exec.Command, is.Exec.Args, true
			if undo := is.Extensions["kguard"]; undo != nil {
				was.Extensions["kguard"] = undo
			}
		}
		if !equality.Semantic.DeepEqual(want, got) {
			t.Fatalf("something else changed:\n%s", edited)
		}
	})
}

// FuzzNativeArguments wants the same signer in the AWS CLI's arguments, in kguard's, and in what the plugin reads of either.
func FuzzNativeArguments(f *testing.F) {
	f.Add("--region r eks get-token --cluster-name dev --output json")
	f.Add("eks --profile=p get-token --role a --role-arn=b --cluster-name x --cluster-name=y")
	f.Add("eks get-token --cluster-name file://name")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		s, why := issuer.ReadGetToken(args)
		if why != "" {
			return
		}
		native := append([]string{"token"}, s.Flags()...)
		back, why := issuer.ReadGetToken(s.GetTokenArgs())
		if again, ok := issuer.ReadOwn(native); !ok || again != s || why != "" || back != s {
			t.Fatalf("%+v came back as %+v and %+v", s, again, back)
		}
		for program, args := range map[string][]string{"aws": args, "kguard": native} {
			c := issuer.Read(append([]string{program}, args...), nil)
			if got := (issuer.Signing{Cluster: c.Cluster, Region: c.Region, Profile: c.Profile, Role: c.Role}); got != s {
				t.Fatalf("%+v, but the plugin reads %+v in %q", s, got, args)
			}
		}
	})
}
