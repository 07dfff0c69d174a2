package caller

import (
	"strings"
	"testing"
)

func TestReadingCommandsAreKnownByParsing(t *testing.T) {
	for line, want := range map[string]bool{
		"kubectl get pods":                              true,
		"kubectl -n delete get pods":                    true,
		"kubectl -nx --context=a logs -f x":             true,
		"kubectl --insecure-skip-tls-verify get pods":   true,
		"kubectl auth -n x can-i delete pods":           true,
		"kubectl rollout status deploy/x":               true,
		"kubectl delete pod x --dry-run=server":         true,
		"kubectl apply -f x --server-side --dry-run":    true,
		"kubectl -n get delete pod x":                   false,
		"kubectl --context get delete pod x":            false,
		"kubectl delete pod get":                        false,
		"kubectl rollout restart deploy/status":         false,
		"kubectl auth reconcile -f x":                   false,
		"kubectl exec x -- get":                         false,
		"kubectl exec x --dry-run=client":               false,
		"kubectl run x -- y --dry-run=client":           false,
		"kubectl cp a b":                                false,
		"kubectl port-forward x 80":                     false,
		"kubectl neat get pod x":                        false,
		"kubectl delete pod x --dry-run=none":           false,
		"kubectl apply --dry-run=client --dry-run=none": false,
		"kubectl delete pod x -n --dry-run=client":      false,
		"kubectl": false,

		"kubectl get --raw /api":                           true,
		"kubectl delete pod raw --dry-run=client":          true,
		"kubectl delete --raw /x --dry-run=client":         false,
		"kubectl delete --dry-run=server --raw=/x":         false,
		"kubectl create --raw /x -f x --dry-run=client":    false,
		"kubectl replace --raw=/x -f x --dry-run=client":   false,
		"kubectl delete --unknown --raw=/x --dry-run=true": false,

		"helm list -A":                                   true,
		"helm --debug -n upgrade get values x":           true,
		"helm upgrade --install --dry-run x ./chart":     true,
		"helm upgrade x ./chart":                         false,
		"helm -n list uninstall x":                       false,
		"helm upgrade x ./chart --dry-run=false":         false,
		"helm upgrade x ./chart --description --dry-run": false,
		"helm test x":                                    false,
	} {
		args := strings.Fields(line)
		if got := (map[string]tool{"kubectl": kubectl, "helm": helm})[args[0]].onlyReads(args[1:]); got != want {
			t.Errorf("%s: only reads is %t", line, got)
		}
	}
}
