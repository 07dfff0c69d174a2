package route

import (
	"maps"
	"testing"

	"kguard/internal/cluster"
)

func TestSteer(t *testing.T) {
	prod := cluster.Cluster{Server: "https://prod"}
	of := func(kind string, c Settings) Settings {
		c.Type, c.Key, c.Used = kind, kind, true
		return c
	}
	ambient, host := Settings{Path: text(defaultKubeconfig)}, Settings{Host: text("https://prod"), Token: true}
	toProd := map[string]string{"KUBE_CTX": "prod"}
	for _, c := range []struct {
		name, environment string
		providers         []Settings
		want              Steering
	}{
		{"ambient", "", []Settings{of("kubernetes", ambient), of("helm", ambient)}, Steering{Contexts: toProd}},
		{"by a variable", "KUBE_CONFIG_PATH=x", []Settings{of("kubernetes", Settings{}), of("kubernetes", host)}, Steering{Contexts: toProd}},
		{"named context", "", []Settings{of("kubernetes", Settings{Path: ambient.Path, Context: text("dev")})}, Steering{}},
		{"own host alone", "", []Settings{of("kubernetes", host)}, Steering{}},
		{"beside an own host", "", []Settings{of("kubernetes", ambient), of("kubernetes", host)}, Steering{toProd, "KUBE_CONFIG_PATHS"}},
		{"helm 3 beside an own host", "", []Settings{of("helm", ambient), of("kubernetes", host)}, Steering{toProd, "KUBE_CONFIG_PATH"}},
		{"beside helm's own host", "", []Settings{of("kubernetes", ambient), of("helm", host)}, Steering{Contexts: toProd}},
		{"either blank would hide a list", "", []Settings{of("helm", Settings{Paths: text("a", "b")}), of("kubernetes", host)}, Steering{}},
		{"a file that lacks the context", "", []Settings{of("kubernetes", ambient), of("helm", Settings{Path: text("own")})}, Steering{}},
		{"a host with the current credential", "", []Settings{of("helm", ambient), of("kubernetes", Settings{Path: ambient.Path, Host: text("https://dev")})}, Steering{}},
		{"beside another cluster's host", "", []Settings{of("kubernetes", ambient), of("helm", Settings{Host: text("https://dev"), Token: true})}, Steering{}},
		{"beside another cluster's context", "", []Settings{of("kubernetes", ambient), of("kubernetes", Settings{Path: ambient.Path, Context: text("dev")})}, Steering{}},
		{"beside its own context", "", []Settings{of("helm", ambient), of("kubernetes", Settings{Path: ambient.Path, Context: text("prod")})}, Steering{Contexts: toProd}},
		{"version 2 would lose its context", "", []Settings{of("helm", ambient), of("kubernetes", Settings{Major: 2, Path: ambient.Path, Context: text("prod")})}, Steering{}},
		{"version 2 would lose its file", "", []Settings{of("helm", ambient), of("kubernetes", Settings{Major: 2, Path: ambient.Path}), of("kubernetes", host)}, Steering{}},
		{"kubectl", "", []Settings{of("kubectl", Settings{})}, Steering{Contexts: toProd}},
		{"kustomization", "", []Settings{of("kustomization", ambient)}, Steering{Contexts: map[string]string{"KUBECONFIG_CONTEXT": "prod"}}},
	} {
		s := survey(c.environment)
		shared := s.Kubeconfig
		s.Config.Providers, s.Kubeconfig = c.providers, func(paths []string) (Kubeconfig, bool) {
			if paths[0] == "own" {
				return Kubeconfig{Current: "own", Contexts: []Context{{Name: "own", Cluster: prod}}}, true
			}
			return shared(paths)
		}
		if got := s.Steer(prod, "prod"); got.Blank != c.want.Blank || !maps.Equal(got.Contexts, c.want.Contexts) {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestSinglePathIsWhatTheKubectlProviderWouldHaveRead(t *testing.T) {
	for environment, want := range map[string]string{
		"": defaultKubeconfig, "KUBE_CONFIG_PATH=c": "c", "KUBECONFIG=b KUBE_CONFIG_PATH=c": "b", "KUBE_CONFIG=a KUBECONFIG=b": "a",
	} {
		if got := SinglePath(survey(environment).Getenv); got != want {
			t.Errorf("with %q: got %q, want %q", environment, got, want)
		}
	}
}
