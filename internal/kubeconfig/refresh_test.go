package kubeconfig

import (
	"reflect"
	"strings"
	"testing"

	"kguard/internal/cluster"
)

func TestRefreshChangesOneEntryWhereItIsDefined(t *testing.T) {
	paths := listOf(t, personal, team, team)
	want := must(Load(paths)).merged
	dev := want.Clusters["dev"]
	dev.Server, dev.CertificateAuthority, dev.CertificateAuthorityData = "https://new", "", []byte("ca")

	fresh := cluster.Cluster{Server: "https://new", CA: []byte("ca")}
	if !must(Refresh(paths, "dev", fresh)) || must(Refresh(paths, "dev", fresh)) {
		t.Error("want a change the first time only")
	}
	if !reflect.DeepEqual(must(Load(paths)).merged, want) {
		t.Errorf("got\n%s", onlyFile(t, paths[2]))
	}
	wantComments(t, paths[2], team)
	wantText(t, paths[1], personal)
	wantText(t, paths[3], team)
}

func TestRefreshWithPartOfACluster(t *testing.T) {
	paths := listOf(t, team)
	if _, err := Refresh(paths, "dev", cluster.Cluster{CA: []byte("ca")}); err == nil {
		t.Error("refreshed with no server")
	}
	if _, err := Refresh(paths, "absent", cluster.Cluster{Server: "https://new"}); err == nil {
		t.Error("refreshed an entry that no file defines")
	}
	wantText(t, paths[1], team)

	must(Refresh(paths, "dev", cluster.Cluster{Server: "https://new"}))
	if dev := must(Load(paths)).merged.Clusters["dev"]; dev.Server != "https://new" || dev.CertificateAuthority == "" {
		t.Errorf("want the new server and the entry's own CA, got %+v", dev)
	}
}

func TestRefreshLeavesNoInsecureFlagBesideACA(t *testing.T) {
	paths := listOf(t, strings.Replace(team, "certificate-authority: ca.pem", "insecure-skip-tls-verify: true", 1))
	must(Refresh(paths, "dev", cluster.Cluster{Server: "https://new", CA: []byte("ca")}))
	if all := must(Load(paths)).merged.Clusters; all["dev"].InsecureSkipTLSVerify || !all["prod"].InsecureSkipTLSVerify {
		t.Errorf("got\n%s", onlyFile(t, paths[1]))
	}
}
