package guard

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"kguard/e2e/sample"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/clientcmd"
	"pgregory.net/rapid"
)

func TestLayoutSurvives(t *testing.T) {
	oneLine := `{"users":[{"name":"a b","user":{"exec":{"command":"aws","apiVersion":"client.authentication.k8s.io/v1"}}}],"x":1.50}`
	handKept := strings.ReplaceAll(sample.HandKept, "\n\n", "\n")
	for name, text := range map[string]string{
		"comments":      handKept,
		"crlf and bom":  sample.BOM + strings.ReplaceAll(handKept, "\n", "\r\n"),
		"two documents": "---\n" + handKept + "---\nnotes: mine\n",
		"json":          string(sample.Must(json.MarshalIndent(json.RawMessage(oneLine), "", "  "))) + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			guarded, _ := operate(t, text, guardUsers)
			if got, _ := operate(t, guarded, unguardUsers); got != text || guarded == text {
				t.Errorf("want\n%s\ngot\n%s\nby way of\n%s", text, got, guarded)
			}
		})
	}
}

func TestGuardThenUnguardMeansTheSame(t *testing.T) {
	sample.SeedRapid(t, 300)
	notes := regexp.MustCompile(`# note\d+\.`)
	rapid.Check(t, func(t *rapid.T) {
		text := sample.NewGenerator(t, false).Kubeconfig()
		guarded, _ := operate(t, text, guardUsers)
		again, _ := operate(t, guarded, guardUsers)
		restored, _ := operate(t, guarded, unguardUsers)
		fail := func(what string) { t.Fatalf("%s\n%s\nguarded:\n%s\nrestored:\n%s", what, text, guarded, restored) }

		want := sample.Must(clientcmd.Load([]byte(text)))
		if !equality.Semantic.DeepEqual(want, sample.Must(clientcmd.Load([]byte(restored)))) {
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
		isJSON := func(s string) bool { return json.Valid([]byte(strings.TrimPrefix(s, sample.BOM))) }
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
		for name, u := range sample.Must(clientcmd.Load([]byte(guarded))).AuthInfos {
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
