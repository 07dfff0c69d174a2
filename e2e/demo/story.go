package main

import (
	"fmt"
	"strings"
)

const opening = `kguard demo

The clusters, DNS and the aws command here are stand-ins, on this machine only.
kguard is the real binary, and write-aws-auth calls it through real client-go,
as kubectl and Terraform's providers do. ~ is a temporary directory.

The Terraform root ~/infra manages the cluster dev. KGUARD_TF_DIR names it here;
under a real Terraform run, kguard finds the root with no setting.
`

// A step is one command, with what must come of it.
type step struct {
	title   string
	context string
	command []string
	fails   bool
	says    []string
	// writes is the one cluster that the command may reach, and must write to.
	writes string
	moral  string
}

func tell(s *stage) error {
	write := []string{"write-aws-auth"}
	steps := []step{
		{title: "Put the guard in the kubeconfig", context: "dev", command: []string{"kguard", "install"}},
		{
			title: "The right cluster: the context is dev", context: "dev", command: write,
			writes: "dev", moral: "dev has its aws-auth.",
		},
		{
			title: "The wrong cluster: the context is prod", context: "prod", command: write,
			fails: true, says: []string{"refused (wrong-cluster)"}, moral: "No request reached prod.",
		},
		{
			title: "A destroyed cluster: the context old was left behind", context: "old", command: write,
			fails: true, says: []string{"refused (no-such-host)"},
		},
		{
			title: "Is it safe to run Terraform here? The context is prod again", context: "prod",
			command: []string{"kguard", "status"}, says: []string{"not safe to run", "wrong-cluster", "alive", "dead"},
		},
	}
	fmt.Print(opening)
	for i, st := range steps {
		fmt.Printf("\n%d. %s\n\n", i+1, st.title)
		if err := st.play(s); err != nil {
			return fmt.Errorf("step %d did not go as told: %w", i+1, err)
		}
	}
	fmt.Println("\nEvery step went as told. To guard your own kubeconfig: make install, then kguard install.")
	return nil
}

func (st step) play(s *stage) error {
	if err := s.useContext(st.context); err != nil {
		return err
	}
	asked := map[string]int{}
	for name, cluster := range s.clusters {
		asked[name] = len(cluster.Requests())
	}

	fmt.Printf("   $ %s\n", strings.Join(st.command, " "))
	output, err := s.run(st.command)
	for line := range strings.Lines(strings.ReplaceAll(output, s.home, "~")) {
		fmt.Println(strings.TrimRight("   "+line, " \n"))
	}

	switch {
	case err != nil && !st.fails:
		return fmt.Errorf("the command failed: %w", err)
	case err == nil && st.fails:
		return fmt.Errorf("%s was not stopped", st.command[0])
	}
	for _, words := range st.says {
		if !strings.Contains(output, words) {
			return fmt.Errorf("the output does not say %q", words)
		}
	}
	for name, cluster := range s.clusters {
		if name == st.writes && !cluster.Has(awsAuthPath) {
			return fmt.Errorf("%s has no aws-auth", name)
		}
		if name != st.writes && len(cluster.Requests()) != asked[name] {
			return fmt.Errorf("a request reached %s", name)
		}
	}
	if st.moral != "" {
		fmt.Printf("\n   %s\n", st.moral)
	}
	return nil
}
