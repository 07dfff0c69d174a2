package route

import (
	"slices"
	"strings"
	"testing"

	"kguard/internal/cluster"
)

func text(texts ...string) Value { return Value{Set: true, Texts: texts} }

// survey has the environment NAME=VALUE …, and kubeconfigs that all hold dev, which is current, and prod.
func survey(environment string) Survey {
	entry := func(name string) Context {
		return Context{
			Name: name, ClusterEntry: name, UserEntry: name, Cluster: cluster.Cluster{Server: "https://" + name},
			Credential: Kguard, Guarded: true,
		}
	}
	return Survey{
		Getenv: func(name string) string {
			for pair := range strings.FieldsSeq(environment) {
				if value, ok := strings.CutPrefix(pair, name+"="); ok {
					return value
				}
			}
			return ""
		},
		Kubeconfig: func([]string) (Kubeconfig, bool) {
			return Kubeconfig{Current: "dev", Contexts: []Context{entry("dev"), entry("prod")}}, true
		},
	}
}

type version struct {
	kind  string
	major int
}

var (
	early     = []version{{"kubernetes", 1}, {"helm", 1}}
	later     = []version{{"kubernetes", 2}, {"kubernetes", 3}, {"kubernetes", 0}, {"helm", 2}, {"flux", 1}}
	helm3     = []version{{"helm", 3}, {"helm", 0}}
	kubectl   = []version{{"kubectl", 1}, {"kubectl", 2}}
	flux      = []version{{"flux", 1}}
	kustomize = []version{{"kustomization", 0}}
	hashicorp = []version{{"kubernetes", 1}, {"kubernetes", 2}, {"kubernetes", 3}, {"helm", 1}, {"helm", 2}, {"helm", 3}}
)

func (v version) route(t *testing.T, environment string, c Settings) Route {
	t.Helper()
	if _, ok := ProviderOf(v.kind, v.major); !ok {
		t.Fatalf("no row for %v", v)
	}
	c.Type, c.Major = v.kind, v.major
	return survey(environment).Route(c)
}

func TestWhichKubeconfigAProviderReads(t *testing.T) {
	path, paths := Settings{Path: text("path")}, Settings{Paths: text("a", "b")}
	for _, c := range []struct {
		versions    []version
		environment string
		settings    Settings
		want        string
	}{
		{early, "KUBE_CONFIG_PATH=x", Settings{}, defaultKubeconfig},
		{early, "KUBECONFIG=x", Settings{}, "x"},
		{early, "KUBECONFIG=x:y", Settings{}, "x:y"},
		{early, "KUBECONFIG=x KUBE_CONFIG=y", Settings{}, "y"},
		{early, "KUBE_CONFIG=y", path, "path"},
		{early, "", Settings{Path: text("path"), Load: text("false")}, ""},
		{early, "KUBE_LOAD_CONFIG_FILE=false", Settings{}, ""},
		{early, "", Settings{Exec: &Exec{}}, defaultKubeconfig},

		{later, "KUBECONFIG=x KUBE_CONFIG=y", Settings{}, ""},
		{later, "KUBE_CONFIG_PATHS=x:y", Settings{}, "x y"},
		{later, "KUBE_CONFIG_PATHS=x:y", paths, "a b"},
		{later, "KUBE_CONFIG_PATH=z KUBE_CONFIG_PATHS=x:y", paths, "z"},
		{later, "KUBE_CONFIG_PATH=z KUBE_LOAD_CONFIG_FILE=false", path, "path"},

		{helm3, "KUBECONFIG=x", Settings{}, ""},
		{helm3, "", paths, "a b"},
		{helm3, "KUBE_CONFIG_PATH=z", path, "path"},
		{helm3, "KUBE_CONFIG_PATH=z", paths, "z a b"},
		{helm3, "", Settings{Path: text("path"), Paths: text("a")}, "path a"},
		{helm3, "KUBE_CONFIG_PATHS=x:y", path, "x y"},

		{kubectl, "KUBE_CONFIG_PATHS=x:y", paths, defaultKubeconfig},
		{kubectl, "KUBE_CONFIG_PATH=z", Settings{}, "z"},
		{kubectl, "KUBE_CONFIG_PATH=z KUBECONFIG=x:y", Settings{}, "x:y"},
		{kubectl, "KUBECONFIG=x KUBE_CONFIG=y", Settings{}, "y"},
		{kubectl, "KUBE_CONFIG=y", path, "path"},
		{kubectl, "", Settings{Load: text("false")}, ""},
		{kubectl, "", Settings{Path: text("path"), Exec: &Exec{}}, ""},

		{kustomize, "KUBECONFIG=x KUBE_CONFIG_PATH=z", Settings{}, ""},
		{kustomize, "KUBECONFIG_PATH=x", Settings{}, "x"},
		{kustomize, "KUBECONFIG_PATH=x", path, "path"},
	} {
		for _, v := range c.versions {
			if got := strings.Join(v.route(t, c.environment, c.settings).Kubeconfigs, " "); got != c.want {
				t.Errorf("%v with %q and %+v reads %q, want %q", v, c.environment, c.settings, got, c.want)
			}
		}
	}
}

func TestWhereAProviderGoes(t *testing.T) {
	file, own := text(defaultKubeconfig), text("https://own")
	const all = "KUBE_HOST=https://env KUBE_CTX=prod KUBE_CTX_CLUSTER=prod KUBE_TOKEN=t KUBE_CLIENT_CERT_DATA=c"
	usual := slices.Concat(kubectl, hashicorp)
	for _, c := range []struct {
		versions    []version
		environment string
		settings    Settings
		server      string
		through     Through
		credential  Credential
	}{
		{usual, "", Settings{Path: file}, "https://dev", CurrentContext, Kguard},
		{usual, "KUBE_CTX=prod", Settings{Path: file}, "https://prod", NamedContext, Kguard},
		{usual, "KUBE_CTX=prod", Settings{Path: file, Context: text("dev")}, "https://dev", NamedContext, Kguard},
		{usual, "KUBE_CTX_CLUSTER=prod", Settings{Path: file}, "https://prod", NamedContext, Kguard},
		{usual, "", Settings{Path: file, Host: own}, "https://own", OwnHost, Kguard},
		{usual, "KUBE_CLIENT_CERT_DATA=c", Settings{Path: file}, "https://dev", CurrentContext, Certificate},
		{usual, all, Settings{Path: file}, "https://env", OwnHost, Token},
		{usual, "", Settings{Host: own, Exec: &Exec{Credential: Command}}, "https://own", OwnHost, Command},
		{hashicorp, "", Settings{Path: file, Exec: &Exec{Credential: Command}}, "https://dev", CurrentContext, Command},
		{kubectl, "", Settings{Path: file, Exec: &Exec{Credential: Command}}, "", Nothing, Command},
		{flux, all, Settings{Path: file}, "https://dev", CurrentContext, Kguard},
		{flux, "", Settings{Path: file, Context: text("prod")}, "https://prod", NamedContext, Kguard},
		{flux, "", Settings{Host: own, Certificate: true}, "https://own", OwnHost, Certificate},
		{later, "", Settings{}, "", Nothing, NoCredential},
		{later, "KUBERNETES_SERVICE_HOST=h", Settings{}, "", ServiceAccount, Token},
		{kustomize, all, Settings{Path: file}, "https://dev", CurrentContext, Kguard},
		{kustomize, "KUBECONFIG_CONTEXT=prod", Settings{Path: file}, "https://prod", NamedContext, Kguard},
		{kustomize, "", Settings{Raw: Value{Set: true}}, "", OwnKubeconfig, NotShown},
		{kustomize, "", Settings{InCluster: text("true")}, "", ServiceAccount, Token},
		{kustomize, "KUBERNETES_SERVICE_HOST=h", Settings{}, "", Nothing, NoCredential},
	} {
		for _, v := range c.versions {
			r := v.route(t, c.environment, c.settings)
			if r.Target.Server != c.server || r.Through != c.through || r.Credential != c.credential || r.Guarded != (c.credential == Kguard) {
				t.Errorf("%v with %q: got %q, %s, %s, guarded %t; want %q, %s, %s",
					v, c.environment, r.Target.Server, r.Through, r.Credential, r.Guarded, c.server, c.through, c.credential)
			}
		}
	}
}
