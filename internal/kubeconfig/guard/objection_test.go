package guard

import (
	"strings"
	"testing"
)

func TestObjectionNamesOnlyTheToolThatWroteTheUser(t *testing.T) {
	const (
		certificate = "{client-certificate: c, client-key: k}"
		kubelogin   = "{exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: kubelogin, args: [get-token]}}"
	)
	for _, c := range []struct{ user, fields, want string }{
		{"clusterAdmin_group_aks", certificate, "az aks get-credentials"},
		{"clusterUser_group_aks", kubelogin, "kubelogin convert-kubeconfig"},
		{"admin@talos", certificate, "talosctl kubeconfig"},
		{"admin@k3d-dev", certificate, ""},
		{"kubernetes-admin@kubernetes", certificate, ""},
		{"kind-dev", certificate, ""},
	} {
		_, changes := operate(t, "users:\n- name: "+c.user+"\n  user: "+c.fields+"\n", guardAll)
		got := changes[0].Objection
		if changes[0].Action != Guarded || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %+v, want an objection of %q", c.user, changes[0], c.want)
		}
	}
}
