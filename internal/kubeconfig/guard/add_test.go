package guard

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"kguard/e2e/sample"
	"kguard/internal/cluster"
	"kguard/internal/kubeconfig"
)

var newEKS = cluster.Cluster{ARN: "arn:aws:eks:us-west-2:111122223333:cluster/2024", Server: "https://new", CA: []byte("ca")}

const fromAWS = `apiVersion: v1
kind: Config
clusters:
- cluster:
    certificate-authority-data: Y2E=
    server: https://new
  name: arn:aws:eks:us-west-2:111122223333:cluster/2024
contexts:
- context:
    cluster: arn:aws:eks:us-west-2:111122223333:cluster/2024
    user: arn:aws:eks:us-west-2:111122223333:cluster/2024
  name: arn:aws:eks:us-west-2:111122223333:cluster/2024
users:
- name: arn:aws:eks:us-west-2:111122223333:cluster/2024
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      args:
      - --region
      - us-west-2
      - eks
      - get-token
      - --cluster-name
      - "2024"
      - --output
      - json
      - --role
      - arn:aws:iam::111122223333:role/admin
      command: aws
      env:
      - name: AWS_PROFILE
        value: "no"
`

func TestAddEKSWritesTheAWSEntryGuarded(t *testing.T) {
	paths := append(sample.ListOf(t), sample.ListOf(t)...)
	if name := sample.Must(AddEKS(paths, newEKS, "no", "arn:aws:iam::111122223333:role/admin", guardPath)); name != newEKS.ARN {
		t.Errorf("got context %q", name)
	}
	if mode := sample.Must(os.Stat(paths[0])).Mode(); mode != 0o600 {
		t.Errorf("got mode %v", mode)
	}
	guarded, _ := operate(t, fromAWS, guardUsers)
	sample.WantText(t, paths[0], guarded)
	plain, _ := operate(t, guarded, unguardUsers)
	if plain != fromAWS {
		t.Errorf("unguarded, it is\n%s", plain)
	}
}

func TestAddEKSKeepsItsNeighbours(t *testing.T) {
	paths := sample.ListOf(t, sample.Team, sample.Personal)
	for _, bad := range []cluster.Cluster{{Server: "https://new"}, {ARN: newEKS.ARN}} {
		if _, err := AddEKS(paths, bad, "", "", guardPath); err == nil {
			t.Errorf("added %+v", bad)
		}
	}
	sample.WantText(t, paths[1], sample.Team)

	before := merged(paths)
	name := sample.Must(AddEKS(paths, newEKS, "", "", guardPath))
	after := merged(paths)
	e := after.AuthInfos[name]
	if got := strings.Join(kubeconfig.Unwrapped(e), " "); !kubeconfig.IsGuard(e) || e.Exec.Env != nil || got != "aws --region us-west-2 eks get-token --cluster-name 2024 --output json" {
		t.Errorf("got %s with %v", got, e.Exec.Env)
	}
	delete(after.Clusters, name)
	delete(after.Contexts, name)
	delete(after.AuthInfos, name)
	if !reflect.DeepEqual(before, after) {
		t.Errorf("got\n%s", sample.OnlyFile(t, paths[1]))
	}
	sample.WantComments(t, paths[1], sample.Team)
	sample.WantText(t, paths[2], sample.Personal)
}

func TestAddEKSOnlyRefreshesWhatExists(t *testing.T) {
	stale := strings.NewReplacer("https://new", "https://old", "Y2E=", "b2xk").Replace(fromAWS)
	for _, texts := range [][]string{{stale, sample.Personal}, {sample.Personal, stale}} {
		paths := sample.ListOf(t, texts...)
		sample.Must(AddEKS(paths, newEKS, "another", "", guardPath))
		for i, text := range texts {
			sample.WantText(t, paths[i+1], strings.Replace(text, stale, fromAWS, 1))
		}
	}
}
