package kubeconfig

import (
	"path/filepath"
	"reflect"
	"testing"

	"kguard/e2e/sample"
)

func TestMergeAgreesWithTheLoadingRules(t *testing.T) {
	first := "clusters: [{name: prod, cluster: {server: first, certificate-authority: first.pem}}]\n"
	last := "current-context: last\ncontexts: [{name: last, context: {cluster: dev, user: last}}]\n" +
		"users: [{name: last, user: {exec: {command: ./login}}}, {name: dev, user: {token: t}}]\n"
	paths := sample.ListOf(t, first, sample.Team, last)
	loaded := sample.Must(Load(paths))
	merged := sample.Must(sample.Must(ReadFiles(paths)).Merge())

	if !reflect.DeepEqual(merged.Clusters(), loaded.Clusters()) {
		t.Errorf("got %+v, want %+v", merged.Clusters(), loaded.Clusters())
	}
	for _, c := range []*Config{loaded, merged} {
		if c.CurrentContext() != "prod" || c.merged.Clusters["prod"].CertificateAuthority != filepath.Join(filepath.Dir(paths[1]), "first.pem") {
			t.Errorf("the first definition did not win: %s, %+v", c.CurrentContext(), c.merged.Clusters["prod"])
		}
	}
}

func TestLoadNamesTheFileAtFaultAndNoSecret(t *testing.T) {
	paths := sample.ListOf(t, sample.Team, "users: [{name: a, user: {token: s3cret}}, {name: a, user: {token: s3cret}}]")
	_, err := Load(paths)
	if want := "kubeconfig " + paths[2] + ` does not parse: duplicate name "a"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
