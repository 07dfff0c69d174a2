package cluster

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomAddress(r *rand.Rand) Cluster {
	const (
		eks     = "a.gr7.us-west-2.eks.amazonaws.com"
		gateway = "connectgateway.googleapis.com/v1/projects/"
		member  = "/locations/global/gkeMemberships/"
	)
	return Cluster{
		Server: oneOf(r, "", "", "https://"+eks, "A.gr7.us-west-2.eks.amazonaws.com.:443/x", "https://b.gr7.us-west-2.eks.amazonaws.com",
			"https://x", "X:443/", "http://x", "https://y", "https://x/k8s/1", "https://y/k8s/1", "https://%zz", "https://%yy",
			"https://[::1]:6443", "localhost:6443", "https://127.0.0.1:7443", "https://127.0.0.2:6443", "https://localhost:6443/k8s/1",
			gateway+"p"+member+"m", "us-"+gateway+"12"+member+"m", gateway+"q"+member+"m", gateway+"p"+member+"n"),
		TLSName: oneOf(r, "", "", "", eks, "X.", "y", "6465.site", "7072.site"),
		CA:      oneOf(r, nil, bundle("a"), bundle("b"), bundle("b", "a"), bundle("minikubeCA"), []byte("no PEM")),
		Behind:  oneOf(r, "", "", "", "de", "pr@site"),
	}
}

func TestAnIndexAgreesWithSame(t *testing.T) {
	const arn = "arn:aws:eks:us-west-2:111122223333:cluster/dev"
	r := rand.New(rand.NewPCG(1, 2))
	all := make([]Cluster, 400)
	for i := range all {
		c := randomAddress(r)
		c.Name, c.Region, c.ARN = oneOf(r, "", "dev", "prod"), oneOf(r, "", "us-west-2", "eu-west-1"), oneOf(r, "", "", arn, arn+"2")
		for range oneOf(r, 0, 0, 0, 1, 2) {
			c.Also = append(c.Also, randomAddress(r))
		}
		all[i] = c
	}
	index := NewIndex(all)
	var distinct []Cluster
	for _, c := range all {
		var want []int
		for i, other := range all {
			if Same(other, c) {
				want = append(want, i)
			}
		}
		if got := slices.Collect(index.Places(c)); !slices.Equal(got, want) {
			t.Fatalf("%+v is at %v, want %v", c, got, want)
		}
		if found, ok := index.Find(c); ok != (want != nil) || ok && !reflect.DeepEqual(found, all[want[0]]) {
			t.Fatalf("for %+v it finds %+v, and not the first of %v", c, found, want)
		}
		if !Has(distinct, c) {
			distinct = append(distinct, c)
		}
	}
	if got := Distinct(all); !reflect.DeepEqual(got, distinct) {
		t.Errorf("%d are distinct, want %d", len(got), len(distinct))
	}
}

func TestAnIndexComparesNoClustersThatOnlyLookAlike(t *testing.T) {
	var all []Cluster
	for i := range 20 {
		for _, server := range []string{"https://h%d.gr7.us-west-2.eks.amazonaws.com", "https://10.0.0.%d", "https://rancher/k8s/clusters/c-%d"} {
			all = append(all, Cluster{Name: "main", Server: fmt.Sprintf(server, i), TLSName: "kubernetes", CA: bundle("shared")})
		}
		all = append(all, Cluster{Server: fmt.Sprint("https://127.0.0.1:", 6000+i), CA: bundle(fmt.Sprint("kind", i))})
	}
	index := NewIndex(all)
	for i, c := range all {
		if got := index.candidates(c.clues()); !slices.Equal(got, []int{i}) {
			t.Errorf("%s is compared with %v", c.Server, got)
		}
	}
}
