package kubeconfig

import (
	"reflect"
	"strings"
	"testing"

	"kguard/e2e/sample"
	"kguard/internal/cluster"
)

func TestRefreshChangesOneEntryWhereItIsDefined(t *testing.T) {
	paths := sample.ListOf(t, sample.Personal, sample.Team, sample.Team)
	want := sample.Must(Load(paths)).merged
	dev := want.Clusters["dev"]
	dev.Server, dev.CertificateAuthority, dev.CertificateAuthorityData = "https://new", "", []byte("ca")

	fresh := cluster.Cluster{Server: "https://new", CA: []byte("ca")}
	if !sample.Must(Refresh(paths, "dev", fresh)) || sample.Must(Refresh(paths, "dev", fresh)) {
		t.Error("want a change the first time only")
	}
	if !reflect.DeepEqual(sample.Must(Load(paths)).merged, want) {
		t.Errorf("got\n%s", sample.OnlyFile(t, paths[2]))
	}
	sample.WantComments(t, paths[2], sample.Team)
	sample.WantText(t, paths[1], sample.Personal)
	sample.WantText(t, paths[3], sample.Team)
}

func TestRefreshWithPartOfACluster(t *testing.T) {
	paths := sample.ListOf(t, sample.Team)
	if _, err := Refresh(paths, "dev", cluster.Cluster{CA: []byte("ca")}); err == nil {
		t.Error("refreshed with no server")
	}
	if _, err := Refresh(paths, "absent", cluster.Cluster{Server: "https://new"}); err == nil {
		t.Error("refreshed an entry that no file defines")
	}
	sample.WantText(t, paths[1], sample.Team)

	sample.Must(Refresh(paths, "dev", cluster.Cluster{Server: "https://new"}))
	if dev := sample.Must(Load(paths)).merged.Clusters["dev"]; dev.Server != "https://new" || dev.CertificateAuthority == "" {
		t.Errorf("want the new server and the entry's own CA, got %+v", dev)
	}
}

func TestRefreshLeavesNoInsecureFlagBesideACA(t *testing.T) {
	paths := sample.ListOf(t, strings.Replace(sample.Team, "certificate-authority: ca.pem", "insecure-skip-tls-verify: true", 1))
	sample.Must(Refresh(paths, "dev", cluster.Cluster{Server: "https://new", CA: []byte("ca")}))
	if all := sample.Must(Load(paths)).merged.Clusters; all["dev"].InsecureSkipTLSVerify || !all["prod"].InsecureSkipTLSVerify {
		t.Errorf("got\n%s", sample.OnlyFile(t, paths[1]))
	}
}
