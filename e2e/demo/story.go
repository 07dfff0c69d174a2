package main

import (
	"errors"
	"fmt"
	"strings"
)

const opening = `kguard demo

kguard and make are real. The clusters, DNS, aws, kubectl and terraform are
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
		title: "Guard the machine", context: "dev",
		steps: []step{{command: "kguard setup --no-service", says: "shims/terraform"}},
	},
	{
		title: "A wrong context. ~/cluster manages dev, but the context was left on prod", dir: "cluster", context: "prod",
		steps: []step{
			{command: "terraform apply", fails: true, says: "refused (wrong-cluster)", omits: started},
			{command: "kguard use", says: "dev"},
			{command: "terraform apply", says: started, writes: "dev"},
		},
		moral: "The first run never started, and the second went to dev.",
	},
	{
		title: "A wrong variable, through make. ~/addons has dev's state", dir: "addons", context: "dev",
		steps: []step{{command: "make apply ENV=prod", fails: true, says: `env = "prod"`, omits: started}},
		moral: "That provider has a token of its own, and was stopped all the same.",
	},
	{
		title: "A destroy on a protected cluster. ~/live manages prod", dir: "live", context: "prod",
		steps: []step{
			{command: "kguard protect prod", says: "prod"},
			{command: "terraform destroy", fails: true, says: "refused (protected)", omits: started},
			{command: "kubectl get configmap aws-auth -n kube-system -o name", says: "configmap/aws-auth"},
		},
		moral: "Reading works. On a terminal, kguard would ask for the cluster's name.",
	},
	{
		title: "A pruned context. The cluster old was destroyed, and its context left behind", context: "dev",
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
	output, err := s.run(dir, st.command)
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
