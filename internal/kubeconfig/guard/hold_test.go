package guard

import (
	"errors"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/sample"
	"kguard/internal/kubeconfig"
)

var guardAll = Installer{Kguard: guardPath, All: true}.Install

func meaning(text string) *clientcmdapi.Config { return sample.Must(clientcmd.Load([]byte(text))) }

func oneUser(fields string) string { return "users:\n- name: dev\n  user: " + fields + "\n" }

func TestHoldThenReleaseMeansTheSame(t *testing.T) {
	for _, text := range []string{
		oneUser("{token: s3cret}"),
		oneUser("{token: '007', tokenFile: s3cret}"),
		oneUser("{client-certificate: c, client-key: s3cret, as: viewer, as-groups: [a]}"),
		oneUser("{client-certificate-data: YQ==, client-key-data: s3cretAA, token: t, extensions: [{name: x, extension: {a: 1}}]}"),
		"x: &x {as: viewer}\n" + oneUser("{<<: *x, token: &t s3cret}"),
		"users:\n- name: dev\n  user: &u {token: t}\n- name: twin\n  user: *u\n",
		sample.BOM + strings.ReplaceAll(oneUser("\n    token: s3cret # mine"), "\n", "\r\n"),
		`{"users": [{"name": "dev", "user": {"token": "s3cret"}}]}`,
	} {
		guarded, changes := operate(t, text, guardAll)
		users := meaning(guarded).AuthInfos
		holder := users[kubeconfig.HolderOf(users["dev"])]
		if changes[0].Action != Guarded || kubeconfig.Bypass(users["dev"]) != "" || holder == nil || !kubeconfig.CanHold(holder) ||
			strings.Count(guarded, "s3cret") != strings.Count(text, "s3cret") || users["dev"].Impersonate != meaning(text).AuthInfos["dev"].Impersonate {
			t.Errorf("%s\nbecame, with %+v\n%s", text, changes, guarded)
		}
		if again, _ := operate(t, guarded, guardAll); again != guarded {
			t.Errorf("a second install gave\n%s", again)
		}
		if back, _ := operate(t, guarded, unguardUsers); !equality.Semantic.DeepEqual(meaning(back), meaning(text)) {
			t.Errorf("%s\ncame back as\n%s", text, back)
		}
	}
}

func TestHoldLeavesWhatThePluginCannotStandInFor(t *testing.T) {
	for _, user := range []string{
		"{client-certificate: c}", "{client-key: k}", "{username: u, password: p}",
		"{token: t, auth-provider: {name: oidc}}", execUser("command: aws", "token: t"),
	} {
		if got, changes := operate(t, oneUser(user), guardAll); got != oneUser(user) || changes[0].Action != Skipped {
			t.Errorf("%s: %+v\n%s", user, changes, got)
		}
	}
}

// Whatever a tool does to a guarded user, uninstall then gives what the tool would have made of the plain one.
func TestAToolsChangeCounts(t *testing.T) {
	plain := oneUser("{client-certificate: old.pem, client-key: old.key}")
	for name, change := range map[string]func(map[string]*clientcmdapi.AuthInfo){
		"replaced":      func(users map[string]*clientcmdapi.AuthInfo) { users["dev"] = &clientcmdapi.AuthInfo{Token: "new"} },
		"deleted":       func(users map[string]*clientcmdapi.AuthInfo) { delete(users, "dev") },
		"renewed":       func(users map[string]*clientcmdapi.AuthInfo) { users["dev"].ClientCertificate = "new.pem" },
		"token added":   func(users map[string]*clientcmdapi.AuthInfo) { users["dev"].Token = "new" },
		"command unset": func(users map[string]*clientcmdapi.AuthInfo) { users["dev"].Exec = nil },
		"copied":        func(users map[string]*clientcmdapi.AuthInfo) { users["twin"] = users["dev"] },
		"renamed, and its name used again": func(users map[string]*clientcmdapi.AuthInfo) {
			users["kept"], users["dev"] = users["dev"], &clientcmdapi.AuthInfo{Token: "new"}
		},
	} {
		changed := func(text string) string {
			config := meaning(text)
			change(config.AuthInfos)
			return string(sample.Must(clientcmd.Write(*config)))
		}
		guarded, _ := operate(t, plain, guardAll)
		again, _ := operate(t, changed(guarded), func(d *kubeconfig.Document) []Change {
			Installer{Kguard: guardPath, All: true}.InstallNew(d)
			return nil
		})
		for user, u := range meaning(again).AuthInfos {
			if !kubeconfig.IsHolder(user) && kubeconfig.Bypass(u) != "" {
				t.Errorf("%s: %s is not guarded in\n%s", name, user, again)
			}
		}
		for _, text := range []string{changed(guarded), again} {
			if back, _ := operate(t, text, unguardUsers); !equality.Semantic.DeepEqual(meaning(back).AuthInfos, meaning(changed(plain)).AuthInfos) {
				t.Errorf("%s: got\n%s", name, back)
			}
		}
	}
}

func TestAPairThatCannotBeGuardedAgainIsGivenBack(t *testing.T) {
	for name, change := range map[string]func(*clientcmdapi.AuthInfo){
		"a password": func(u *clientcmdapi.AuthInfo) { u.Username, u.Password = "u", "p" },
		"an auth-provider": func(u *clientcmdapi.AuthInfo) {
			u.Exec, u.AuthProvider = nil, &clientcmdapi.AuthProviderConfig{Name: "oidc"}
		},
	} {
		guarded, _ := operate(t, oneUser("{client-certificate: c, client-key: k}"), guardAll)
		config := meaning(guarded)
		change(config.AuthInfos["dev"])
		got, changes := operate(t, string(sample.Must(clientcmd.Write(*config))), guardAll)
		if users := meaning(got).AuthInfos; len(users) != 1 || users["dev"].ClientKey != "k" {
			t.Errorf("given %s, it became\n%s", name, got)
		}
		if len(changes) != 2 || changes[0].Action != Restored || changes[1].Action != Skipped || strings.Contains(changes[1].Why, "--all") {
			t.Errorf("given %s, the report is %+v", name, changes)
		}
	}
}

func TestASecretThatNothingReplacesGoesToTheTrashUnlessItIsBorrowed(t *testing.T) {
	guarded, _ := operate(t, oneUser("{token: s3cret}"), guardAll)
	for trashed, change := range map[string]func(*clientcmdapi.Config){
		"dev": func(c *clientcmdapi.Config) { delete(c.AuthInfos, "dev") },
		"dev-former": func(c *clientcmdapi.Config) {
			c.AuthInfos["dev"].Exec.Command, c.AuthInfos["dev"].Exec.Args = "login", nil
		},
	} {
		config := meaning(guarded)
		change(config)
		text := string(sample.Must(clientcmd.Write(*config)))
		var trash []kubeconfig.Entry
		in := Installer{Kguard: guardPath, Custody: Custody{Trash: func(e kubeconfig.Entry) error {
			trash = append(trash, e)
			return nil
		}}}
		got, _ := operate(t, text, in.Install)
		if u := meaning(got).AuthInfos["dev"]; strings.Contains(got, "s3cret") || u != nil && commandLine(u.Exec) != guardPath+" token -- login" ||
			len(trash) != 1 || sample.Must(trash[0].Parse()).Alone.Config.AuthInfos[trashed].Token != "s3cret" {
			t.Errorf("%s: the trash has %+v, and the file\n%s", trashed, trash, got)
		}
		holder := kubeconfig.HolderOf(meaning(guarded).AuthInfos["dev"])
		in.Borrowed = func() (map[string]bool, error) { return map[string]bool{holder: true}, nil }
		if got, _ := operate(t, text, in.Uninstall); !strings.Contains(got, "s3cret") || len(trash) != 1 {
			t.Errorf("%s: a borrowed secret has left\n%s", trashed, got)
		}
		d := sample.Must(kubeconfig.NewDocument("config", []byte(text)))
		Custody{Trash: func(kubeconfig.Entry) error { return os.ErrPermission }}.Uninstall(d)
		if _, err := d.Render(); !errors.Is(err, os.ErrPermission) {
			t.Errorf("%s: with no trash, got %v", trashed, err)
		}
	}
}

func TestEachSecretHasAHolderOfItsOwn(t *testing.T) {
	holder := func(token string) string {
		guarded, _ := operate(t, oneUser("{token: "+token+"}"), guardAll)
		return kubeconfig.HolderOf(meaning(guarded).AuthInfos["dev"])
	}
	if holder("a") == holder("b") {
		t.Errorf("both are %s", holder("a"))
	}
}

func TestUninstallKeepsAUserWhoseHolderIsElsewhere(t *testing.T) {
	text := oneUser(execUser("command: kguard, args: [token, --secret-user=dev.kguard-secret-1, --kubeconfig=/other]"))
	for _, operation := range []func(*kubeconfig.Document) []Change{guardAll, unguardUsers} {
		if got, changes := operate(t, text, operation); got != text || !strings.Contains(changes[0].Why, "which this file lacks") {
			t.Errorf("%+v\n%s", changes, got)
		}
	}
}

func TestHeldFormatVersion1(t *testing.T) {
	held := string(sample.Must(os.ReadFile("testdata/held-v1.yaml")))
	plain := string(sample.Must(os.ReadFile("testdata/released-v1.yaml")))
	if got, _ := operate(t, held, unguardUsers); got != plain {
		t.Errorf("given back:\n%s", got)
	}
	if got, _ := operate(t, plain, guardAll); got != held {
		t.Errorf("guarded:\n%s", got)
	}
}
