package issuer

import (
	"testing"

	"github.com/kballard/go-shellquote"
)

func TestRead(t *testing.T) {
	type signs struct{ cluster, region, profile, role string }
	for line, want := range map[string]signs{
		"aws --region r eks get-token --cluster-name n --output json --role A":     {"n", "r", "", "A"},
		"/opt/bin/aws eks get-token --cluster-name=n --profile p --role-arn A":     {"n", "env", "p", "A"},
		"aws --region r eks get-token --cluster-id 0b1c":                           {"", "r", "", ""},
		"aws-iam-authenticator token -i n -r A":                                    {"n", "env", "", "A"},
		"aws-vault exec p -- aws eks get-token --cluster-name n":                   {"n", "env", "", ""},
		"assume p --exec 'aws --region r eks get-token --cluster-name n'":          {"n", "r", "", ""},
		`sh -c 'aws eks get-token --cluster-name "$NAME"'`:                         {"", "env", "", ""},
		"kubelogin get-token --server-id x --client-secret s --cluster-name other": {"", "env", "", ""},
		"gke-gcloud-auth-plugin":                                                   {"", "env", "", ""},
		"doctl kubernetes cluster kubeconfig exec-credential --version=v1beta1 id": {"", "env", "", ""},
	} {
		argv, _ := shellquote.Split(line)
		c := Read(argv, []string{"AWS_REGION=env"})
		if got := (signs{c.Cluster, c.Region, c.Profile, c.Role}); got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}
