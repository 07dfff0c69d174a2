package main

import (
	"errors"
	"fmt"
	"strings"
)

const opening = `kguard demo

kguard is the real binary. The clusters, DNS, aws, kubectl and terraform are
stand-ins on this machine, and call it through real client-go. ~ is a temporary
directory, whose kubeconfig has the contexts dev, prod and old.
`

// A scene is a few commands in one directory, with the kubeconfig left on one context.
type scene struct {
	title, dir, context string
	steps               []step
	moral               string
}

// A step is one command, with what must come of it.
type step struct {
	command     string
	fails       bool
	says, omits string
	// writes is the one cluster that the command may change, and must.
	writes string
}

var story = []scene{
	{
		title: "Guard the kubeconfig", context: "dev",
		steps: []step{{command: "kguard install", says: "guarded"}},
	},
	{
		title: "A leftover context. ~/cluster manages dev, but the context was left on prod", dir: "cluster", context: "prod",
		steps: []step{{command: "terraform apply", fails: true, says: "refused (wrong-cluster)"}},
		moral: "The provider got no token, and prod is as it was.",
	},
	{
		title: "A wrong variable. ~/addons has dev's state, and a provider with a token of its own", dir: "addons", context: "dev",
		steps: []step{{command: "kguard exec -- terraform apply -var env=prod", fails: true, says: `env = "prod"`, omits: started}},
		moral: "That provider reads no kubeconfig, so exec did not start Terraform at all.",
	},
	{
		title: "Name the cluster for one run. The context is on prod again", dir: "cluster", context: "prod",
		steps: []step{{command: "kguard exec --cluster dev -- terraform apply", says: started, writes: "dev"}},
		moral: "The run went to dev. Other shells keep their context.",
	},
	{
		title: "Protect prod from your own kubectl", context: "prod",
		steps: []step{
			{command: "kguard protect prod", says: "prod"},
			{command: "kubectl get configmap aws-auth -n kube-system -o name", says: "configmap/aws-auth"},
			{command: "kubectl delete configmap aws-auth -n kube-system", fails: true, says: "refused (protected)"},
		},
		moral: "Reading works. A write takes a deliberate step.",
	},
	{
		title: "The cluster old was destroyed, and its context left behind", context: "dev",
		steps: []step{
			{command: "kguard prune old --yes", says: "removed"},
			{command: "kguard status", says: "alive", omits: "old"},
		},
		moral: "kguard restore would bring it back.",
	},
}

func tell(s *stage) error {
	fmt.Print(opening)
	for i, sc := range story {
		fmt.Printf("\n%d. %s\n\n", i+1, sc.title)
		if err := s.useContext(sc.context); err != nil {
			return err
		}
		for _, st := range sc.steps {
			if err := st.play(s, sc.dir); err != nil {
				return fmt.Errorf("%s did not go as told: %w", st.command, err)
			}
		}
		if sc.moral != "" {
			fmt.Printf("\n   %s\n", sc.moral)
		}
	}
	fmt.Println("\nEvery step went as told. To guard your own clusters, see docs/getting-started.md.")
	return nil
}

func (st step) play(s *stage, dir string) error {
	before := map[string]int{}
	for name := range s.clusters {
		before[name] = s.writes(name)
	}

	fmt.Printf("   %s $ %s\n", strings.TrimSuffix("~/"+dir, "/"), st.command)
	output, err := s.run(dir, strings.Fields(st.command))
	output = strings.ReplaceAll(output, s.home, "~")
	for line := range strings.Lines(output) {
		fmt.Println(strings.TrimRight("   "+line, " \n"))
	}

	switch {
	case err != nil && !st.fails:
		return fmt.Errorf("it failed: %w", err)
	case err == nil && st.fails:
		return errors.New("it was not stopped")
	case !strings.Contains(output, st.says):
		return fmt.Errorf("it does not say %q", st.says)
	case st.omits != "" && strings.Contains(output, st.omits):
		return fmt.Errorf("it says %q", st.omits)
	}
	for name := range s.clusters {
		if written := s.writes(name) > before[name]; written != (name == st.writes) {
			return fmt.Errorf("whether %s was written to: %t", name, written)
		}
	}
	return nil
}
