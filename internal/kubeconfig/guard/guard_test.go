package guard

import (
	"os"
	"strings"
	"testing"

	"kguard/e2e/sample"
	"kguard/internal/kubeconfig"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const guardPath = "/usr/bin/kguard"

var unguardUsers = Custody{}.Uninstall

// merged is what kubectl makes of a list of files.
func merged(paths []string) *clientcmdapi.Config {
	return sample.Must((&clientcmd.ClientConfigLoadingRules{Precedence: paths}).Load())
}

func guardUsers(d *kubeconfig.Document) []Change { return Installer{Kguard: guardPath}.Install(d) }

// operate runs op on text as if it were /home/user/.kube/config, and returns the text afterwards.
func operate(t interface{ Fatalf(string, ...any) }, text string, op func(*kubeconfig.Document) []Change) (string, []Change) {
	d, err := kubeconfig.NewDocument("/home/user/.kube/config", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	changes := op(d)
	data, err := d.Render()
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	if data == nil {
		return text, changes
	}
	return string(data), changes
}

func devAndNeighbour(user string) string {
	return "users:\n- name: dev\n  user: " + user + "\n" + sample.NeighbourUser
}

func execUser(fields string, beside ...string) string {
	return "{" + strings.Join(append(beside, "exec: {"+sample.ExecBeta+", "+fields+"}"), ", ") + "}"
}

func undoField(fields string) string {
	return "extensions: [{name: kguard, extension: {" + fields + "}}]"
}

func commandLine(e *clientcmdapi.ExecConfig) string {
	return strings.Join(append([]string{e.Command}, e.Args...), " ")
}

func TestGuard(t *testing.T) {
	for name, tc := range map[string]struct {
		user   string
		action Action
		want   string
	}{
		"plain":          {execUser("command: aws, args: [eks, s3cret]"), Guarded, "token -- aws eks s3cret"},
		"null arguments": {execUser("command: aws, args: null", "extensions: null"), Guarded, "token -- aws"},
		"relative":       {execUser("command: ../bin/login"), Guarded, "token -- /home/user/bin/login"},
		"yaml 1.1 word":  {execUser("command: 'yes'"), Guarded, "token -- yes"},
		"again":          {execUser("command: /usr/bin/kguard, args: [token, --, aws], provideClusterInfo: true"), Unchanged, "token -- aws"},
		"moved":          {execUser("command: /old/kguard, args: [token, --, aws], provideClusterInfo: true"), Repointed, "token -- aws"},
		"renamed":        {execUser("command: /old/kg, args: [token, --, aws]", undoField("version: 1, command: aws, guard: /old/kg")), Repointed, "token -- aws"},
		"by hand":        {execUser("command: /usr/bin/kguard, args: [token, --cluster-name, dev]"), Guarded, "token --cluster-name dev"},
		"lookalike":      {execUser("command: vault, args: [token, --, x], provideClusterInfo: true"), Guarded, "token -- vault token -- x"},
		"stale undo":     {execUser("command: gcloud", undoField("version: 1, command: aws, guard: /usr/bin/kguard")), Guarded, "token -- gcloud"},
		"password alone": {execUser("command: aws", "password: p"), Guarded, "token -- aws"},
	} {
		t.Run(name, func(t *testing.T) {
			got, changes := operate(t, devAndNeighbour(tc.user), guardUsers)
			u := sample.Must(clientcmd.Load([]byte(got))).AuthInfos["dev"]
			if commandLine(u.Exec) != guardPath+" "+tc.want || !u.Exec.ProvideClusterInfo || !kubeconfig.IsGuard(u) {
				t.Errorf("want %s, got\n%s", tc.want, got)
			}
			if c := changes[0]; c.Action != tc.action || c.After != guardPath || strings.Contains(c.Before, " ") {
				t.Errorf("want %s, got %+v", tc.action, c)
			}
			if !strings.HasSuffix(got, sample.NeighbourUser) {
				t.Errorf("the neighbour changed:\n%s", got)
			}
		})
	}
}

func TestGuardSkips(t *testing.T) {
	for user, why := range map[string]string{
		"{token: t}":                             "uses a static token",
		"{tokenFile: /t}":                        "uses a token file",
		"{client-certificate: c, client-key: k}": "uses a client certificate",
		"{username: u, password: p}":             "user name and password",
		"{auth-provider: {name: oidc}}":          "uses an auth-provider",
		"{}":                                     "no credentials",
		"null":                                   "no credentials",
		execUser("command: aws", "token: t"):     "static token, which clients use in place",
		execUser("args: [x]"):                    "no command",
		"{exec: {command: aws}}":                 "no apiVersion",
		execUser("command: aws", "auth-provider: {name: oidc}"):                      "clients reject",
		execUser("command: aws", "client-certificate-data: YQ==", "client-key: k"):   "certificate, which clients use in place",
		"{exec: {command: aws, apiVersion: client.authentication.k8s.io/v1alpha1}}":  "v1alpha1",
		execUser("command: kguard, args: [token, --, aws]", undoField("version: 2")): "newer kguard",
	} {
		text := devAndNeighbour(user)
		got, changes := operate(t, text, guardUsers)
		if c := changes[0]; got != text || c.Action != Skipped || !strings.Contains(c.Why, why) {
			t.Errorf("%s: want %q and no change, got %+v\n%s", user, why, c, got)
		}
	}
}

func TestUnguard(t *testing.T) {
	const guarded = "command: kguard, provideClusterInfo: true, "
	relative := undoField("version: 1, command: ./login, resolved: /elsewhere/login, guard: kguard")
	for name, tc := range map[string]struct {
		user, want string
		action     Action
	}{
		"other machine":    {execUser(guarded+"args: [token, --, /elsewhere/login]", relative), execUser("command: ./login"), Restored},
		"edited arguments": {execUser(guarded+"args: [token, --, /elsewhere/login, -v]", relative), execUser("command: ./login, args: [-v]"), Restored},
		"edited program":   {execUser(guarded+"args: [token, --, aws]", relative), execUser("command: aws, provideClusterInfo: true"), Restored},
		"by hand":          {execUser("command: kguard, args: [token, --server, u, --, a, --, b]"), execUser("command: a, args: [--, b]"), Restored},
		"replaced":         {execUser("command: vault, args: [token, --, x]", relative), execUser("command: vault, args: [token, --, x]"), Unchanged},
		"exec removed":     {"{token: t, " + relative + "}", "{token: t}", Unchanged},
		"wraps nothing":    {user: execUser(guarded + "args: [token, --region, r]"), action: Skipped},
		"newer format":     {user: execUser(guarded+"args: [token, --, aws]", undoField("version: 2")), action: Skipped},
		"damaged":          {user: execUser(guarded+"args: [token, --, aws]", undoField("version: x")), action: Skipped},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.action == Skipped {
				tc.want = tc.user
			}
			got, changes := operate(t, devAndNeighbour(tc.user), unguardUsers)
			if got != devAndNeighbour(tc.want) || len(changes) != 1 || changes[0].Action != tc.action {
				t.Errorf("want %s %s, got %+v\n%s", tc.action, tc.want, changes, got)
			}
		})
	}
}

func TestFormatVersion1(t *testing.T) {
	guarded := string(sample.Must(os.ReadFile("testdata/guarded-v1.yaml")))
	plain := string(sample.Must(os.ReadFile("testdata/unguarded-v1.yaml")))
	if got, _ := operate(t, guarded, unguardUsers); got != plain {
		t.Errorf("unguarded:\n%s", got)
	}
	if got, _ := operate(t, plain, func(d *kubeconfig.Document) []Change { return Installer{Kguard: "/opt/bin/kg"}.Install(d) }); got != guarded {
		t.Errorf("guarded:\n%s", got)
	}
}
