package route

import (
	"fmt"
	"slices"
	"testing"

	"kguard/internal/cluster"
)

const (
	dataSource = "data.aws_eks_cluster.c"
	holder     = `provider["example.test/hashicorp/kubernetes"]`
)

func eksAt(name, source string) cluster.Cluster {
	return cluster.Cluster{Name: name, Server: "https://" + name, Cloud: cluster.EKS, Source: source}
}

// reading is a root whose host comes from a data source that has this name now, and found dev at the last apply.
func reading(name string) Survey {
	s := survey("")
	host := Value{Set: true, From: &Source{Address: dataSource, Attribute: "endpoint"}}
	s.Config.Providers = []Settings{{Key: "kubernetes", Type: "kubernetes", Used: true, Host: host}}
	s.Config.Clusters = []Declared{{Address: dataSource, Cloud: cluster.EKS, Data: true, Name: text(name)}}
	s.Stored.Read = []cluster.Cluster{eksAt("dev", dataSource)}
	return s
}

func TestADataSourceIsTentativeUntilItIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		asks, reads, want string
		frozen, tentative bool
	}{
		"the same name":  {asks: "dev", want: "dev", tentative: true},
		"another name":   {asks: "prod", want: "prod", tentative: true},
		"read by a plan": {asks: "dev", reads: "prod", want: "prod"},
		"not read again": {asks: "prod", frozen: true, want: "dev"},
	} {
		s := reading(c.asks)
		s.Frozen = c.frozen
		if c.reads != "" {
			s.Fresh = []cluster.Cluster{eksAt(c.reads, dataSource)}
		}
		if r := s.Routes()[0]; r.Target.Name != c.want || r.Tentative != c.tentative || r.Frozen != c.frozen || r.Previous.Name != "dev" {
			t.Errorf("%s: %+v", name, r)
		}
	}
	s := reading("prod")
	s.Frozen, s.Stored = true, Stored{}
	if r := s.Routes()[0]; r.Frozen || !r.Tentative || r.Target.Name != "prod" {
		t.Errorf("with nothing stored: %+v", r)
	}
}

func TestAStoredHostIsTheTargetOnlyIfNothingIsReadAgain(t *testing.T) {
	for frozen, want := range map[bool]string{false: "", true: "https://dev"} {
		s := survey("")
		s.Config.Providers = []Settings{{Key: "kubernetes", Type: "kubernetes", Used: true, Host: Value{Set: true}}}
		s.Frozen, s.Stored.Hosts = frozen, map[string]cluster.Cluster{"kubernetes": {Server: "https://dev"}}
		if r := s.Routes()[0]; r.Target.Server != want || r.Frozen != frozen || r.Previous.Server != "https://dev" {
			t.Errorf("frozen %t: %+v", frozen, r)
		}
	}
}

func TestEachAWSProviderIsOneRoute(t *testing.T) {
	const managed = "aws_eks_cluster.own"
	// What a data source has found matters only if objects went there.
	for hasObjects, found := range map[bool]string{false: "", true: "dev"} {
		s := reading("prod")
		s.Config.Clusters[0].SignIn = &SignIn{Provider: "provider.aws"}
		s.Config.Clusters = append(s.Config.Clusters,
			Declared{Address: managed, Cloud: cluster.EKS, Name: text("own"), SignIn: &SignIn{Provider: "provider.aws"}},
			Declared{Address: "aws_eks_cluster.far", Cloud: cluster.EKS, Name: text("far"), SignIn: &SignIn{Provider: "provider.aws.blue"}},
			Declared{Address: "kind_cluster.local"})
		s.Stored.Managed = []cluster.Cluster{eksAt("own", managed)}
		if hasObjects {
			s.Stored.Holders = map[string][]string{holder: {"kubernetes_namespace_v1.app"}}
		}
		var got []string
		for _, r := range s.Routes()[1:] {
			line := r.Kind + " " + r.Name
			for _, sought := range r.Seeks {
				line += fmt.Sprintf(" %s=%s", sought.Named.Name, sought.Stored.Name)
			}
			got = append(got, line)
		}
		if want := []string{"aws aws prod=" + found + " own=own", "aws aws.blue far="}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRoutesOfScripts(t *testing.T) {
	blocks := []string{"terraform_data.r"}
	for name, c := range map[string]struct {
		environment string
		settings    ScriptSettings
		want        []string
	}{
		"only a switch":           {"", ScriptSettings{Switches: true}, nil},
		"a choice of its own":     {"", ScriptSettings{Blocks: blocks}, []string{"scripts "}},
		"kubectl":                 {"HELM_KUBECONTEXT=prod", ScriptSettings{Choice: Ambient, Blocks: blocks}, []string{"scripts https://dev"}},
		"helm":                    {"", ScriptSettings{Choice: Ambient, Helm: true, Blocks: blocks}, []string{"scripts https://dev"}},
		"helm on its own context": {"HELM_KUBECONTEXT=prod", ScriptSettings{Choice: Ambient, Helm: true, Blocks: blocks}, []string{"scripts https://dev", "scripts.helm https://prod"}},
	} {
		s := survey(c.environment)
		s.Config.Scripts = &c.settings
		var got []string
		for _, r := range s.Routes() {
			got = append(got, r.Name+" "+r.Target.Server)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatIsLookedUpIsNoConstant(t *testing.T) {
	named, unnamed, resolved := reading("dev"), reading("dev"), reading("dev")
	unnamed.Config.Clusters[0].Name = Value{Set: true}
	resolved.Config.Providers[0].Host = text("https://dev")
	resolved.Config.Providers[0].Sources = []Source{{Address: "data.aws_ssm_parameter.host", Attribute: "value"}}
	for i, s := range []Survey{named, unnamed, resolved} {
		if r := s.Routes()[0]; r.Constant() != (i == 0) {
			t.Errorf("%d: %+v", i, r)
		}
	}
}
