package cluster

import "testing"

// descriptions returns every mix of the fields that Same reads.
func descriptions() []Cluster {
	const arn = "arn:aws:eks:us-west-2:111122223333:cluster/dev"
	var all []Cluster
	for _, server := range []string{
		"", "https://A.gr7.us-west-2.eks.amazonaws.com", "a.gr7.us-west-2.eks.amazonaws.com.:443/x", "https://b.gr7.us-west-2.eks.amazonaws.com",
		"https://x", "X:443/", "http://x", "https://x/k8s/1", "https://[::1]:6443", "https://%zz",
	} {
		for _, tlsName := range []string{"", "a.gr7.us-west-2.eks.amazonaws.com"} {
			for _, ca := range [][]byte{nil, bundle("a"), bundle("b"), bundle("b", "a"), []byte("no PEM")} {
				for _, c := range []Cluster{{}, {Name: "dev"}, {Name: "dev", Region: "eu-west-1"}, {Name: "dev", Region: "us-west-2", ARN: arn}, {ARN: arn + "2"}} {
					c.Server, c.TLSName, c.CA = server, tlsName, ca
					all = append(all, c)
				}
			}
		}
	}
	return all
}

func TestSameIsSymmetricAndReflexive(t *testing.T) {
	all := descriptions()
	for i, a := range all {
		if identified := a.Server != "" || a.Name != "" || a.ARN != ""; Same(a, a) != identified {
			t.Fatalf("%+v: the same as itself is %v", a, !identified)
		}
		for _, b := range all[:i] {
			if Same(a, b) != Same(b, a) {
				t.Fatalf("the order matters for %+v and %+v", a, b)
			}
		}
	}
}
