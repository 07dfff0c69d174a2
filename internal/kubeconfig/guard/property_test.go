package guard

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"kguard/e2e/sample"
	"kguard/internal/kubeconfig"
	"kguard/internal/token/issuer"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"pgregory.net/rapid"
)

func TestSwitchRefreshAndAddChangeNothingElse(t *testing.T) {
	sample.SeedRapid(t, 90)
	paths := []string{filepath.Join(t.TempDir(), "config")}
	added := sample.Must(clientcmd.Load([]byte(fromAWS)))
	rapid.Check(t, func(t *rapid.T) {
		g := sample.NewGenerator(t, false)
		text := g.WithClusters()
		want := sample.Must(clientcmd.Load([]byte(text)))
		var change func() error
		switch g.Pick("switch", "refresh", "add") {
		case "switch":
			text = strings.Replace(text, "current-context: context0", g.Pick("current-context: other", "current-context: null", "kind: Config"), 1)
			change = func() error { return Switch(paths, "context0") }
		case "refresh":
			entry := want.Clusters["cluster0"]
			entry.Server, entry.CertificateAuthority, entry.CertificateAuthorityData = newEKS.Server, "", newEKS.CA
			change = func() error {
				_, err := kubeconfig.Refresh(paths, "cluster0", newEKS)
				return err
			}
		case "add":
			name := newEKS.ARN
			want.Clusters[name], want.Contexts[name], want.AuthInfos[name] = added.Clusters[name], added.Contexts[name], added.AuthInfos[name]
			change = func() error {
				_, err := AddEKS(paths, newEKS, "no", "arn:aws:iam::111122223333:role/admin", guardPath)
				return err
			}
		}
		if os.WriteFile(paths[0], []byte(text), 0o600) != nil || os.Chtimes(paths[0], time.Time{}, time.Now().Add(-time.Hour)) != nil {
			t.Fatal("cannot write the file")
		}
		if err := change(); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		edited, _ := operate(t, string(sample.Must(os.ReadFile(paths[0]))), func(d *kubeconfig.Document) []Change {
			if d.Config.AuthInfos[newEKS.ARN] != nil {
				unguard(d, newEKS.ARN)
			}
			return nil
		})
		wantOnly(t, want, text, edited)
	})
}

func TestGuardNativeThenUnguardMeansTheSame(t *testing.T) {
	sample.SeedRapid(t, 90)
	withProfiles(t)
	t.Setenv("PATH", t.TempDir())
	converted := 0
	rapid.Check(t, func(t *rapid.T) {
		g := sample.NewGenerator(t, true)
		text := g.Kubeconfig()
		native, changes := operate(t, text, guardNative)
		was, is := sample.Must(clientcmd.Load([]byte(text))), sample.Must(clientcmd.Load([]byte(native)))
		for _, c := range changes {
			if c.Native {
				converted++
				before, _ := issuer.ReadGetToken(was.AuthInfos[c.User].Exec.Args)
				if after, ok := issuer.ReadOwn(is.AuthInfos[c.User].Exec.Args); !ok || after != before {
					t.Fatalf("%s signs for %+v in\n%s", c.User, after, native)
				}
			}
		}
		restored, _ := operate(t, native, unguardUsers)
		wantOnly(t, was, text, restored)
	})
	if converted == 0 {
		t.Error("no user was converted")
	}
}

// wantOnly fails unless edited means want to client-go, and has the comments, line ends and BOM of text.
func wantOnly(t *rapid.T, want *clientcmdapi.Config, text, edited string) {
	fail := func(what string) { t.Fatalf("%s\n%s\nbecame\n%s", what, text, edited) }
	if !equality.Semantic.DeepEqual(want, sample.Must(clientcmd.Load([]byte(edited)))) {
		fail("too much or too little changed")
	}
	for _, note := range regexp.MustCompile(`# note\d+\.`).FindAllString(text, -1) {
		if strings.Count(edited, note) != 1 {
			fail(note + " was lost or doubled")
		}
	}
	if strings.Contains(text, "\r\n") != strings.Contains(edited, "\r\n") || strings.HasPrefix(text, sample.BOM) != strings.HasPrefix(edited, sample.BOM) {
		fail("the format changed")
	}
}
