//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/lab"
)

// The tests named TestPackage… read what make dist has built: make e2e-packages runs both.

const removalMessage = "To get back without kguard"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func checkout(name string) string { return filepath.Join(must(filepath.Abs("..")), name) }

// onHost runs a command in the checkout, with the developer's own environment.
func onHost(t *testing.T, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stderr = checkout("."), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return strings.TrimSpace(string(out))
}

// artifact returns the one file of make dist whose name ends so.
func artifact(t *testing.T, ending string) string {
	t.Helper()
	found := must(filepath.Glob(checkout("dist/kguard_*_" + ending)))
	if len(found) != 1 {
		t.Fatalf("dist has %d files that end in %s, want one: run make e2e-packages", len(found), ending)
	}
	return found[0]
}

// findKguardIn puts dir on the PATH in place of the directory of the lab's own kguard.
func findKguardIn(s *lab.Scenario, dir string) {
	_, rest, _ := strings.Cut(strings.TrimSpace(s.Run("printenv", "PATH").Succeeds().Output()), ":")
	s.Setenv("PATH", s.Path(dir)+":"+rest)
}

// dpkg acts on a system of the scenario's own, in the directory root.
func dpkg(s *lab.Scenario, args ...string) *lab.Result {
	return s.Run(append([]string{
		"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "dpkg", "--root", s.Path("root"), "--log", s.Path("dpkg.log"),
		// Small images tell dpkg to leave out man pages and docs.
		"--force-script-chrootless", "--path-include=*",
	}, args...)...)
}

func installDeb(t *testing.T, s *lab.Scenario) *lab.Result {
	t.Helper()
	s.Run("mkdir", "-p", "root/var/lib/dpkg").Succeeds()
	findKguardIn(s, "root/usr/bin")
	return dpkg(s, "--install", artifact(t, "linux_"+runtime.GOARCH+".deb")).Succeeds()
}

// guardsAnApply asserts that the kguard in dir refuses prod for dev's root, and passes dev.
func guardsAnApply(t *testing.T, s *lab.Scenario, dir string) {
	t.Helper()
	s.Run("kguard", "setup", "--no-service").Succeeds()
	if got := s.Kubeconfig().AuthInfos[s.Prod.ARN()].Exec.Command; got != s.Path(dir+"/kguard") {
		t.Fatalf("the kubeconfig runs %s, want the kguard in %s", got, dir)
	}
	root := s.Root("infra", currentContext, note).PinnedTo(s.Dev)
	s.Use(s.Prod)
	root.Run("bash", "-ic", applyLine).Refused("wrong-cluster").Exits(10)
	s.Dev.IsEmpty()

	root.Run("kguard", "use").Succeeds()
	root.Run("bash", "-ic", applyLine).Succeeds()
	s.Dev.HasConfigMaps("note")
	s.Prod.IsEmpty()
}

func TestPackageDebGuards(t *testing.T) {
	s := theLab.Scenario(t)
	installDeb(t, s).Omits(removalMessage)
	version := strings.TrimSpace(dpkg(s, "--field", artifact(t, "linux_"+runtime.GOARCH+".deb"), "Version").Succeeds().Output())
	// dpkg spells the hyphen of 1.2.3-rc1 as a tilde.
	s.Run("kguard", "version").Succeeds().Says("kguard " + strings.Replace(version, "~", "-", 1) + " (commit " + onHost(t, "git", "rev-parse", "HEAD"))
	guardsAnApply(t, s, "root/usr/bin")

	// To dpkg, the same version again is an upgrade.
	installDeb(t, s).Says("Unpacking kguard (" + version + ") over").Omits(removalMessage)
	s.Run("KGUARD_CLUSTER=prod", "kubectl", "get", "configmaps").Refused("wrong-cluster")
	s.Run("kubectl", "get", "configmaps").Succeeds()

	s.Run("bash", "-ic", "kguard doctor").Succeeds()

	s.Run("kguard", "setup", "--undo", "--no-service").Succeeds()
	dpkg(s, "--purge", "kguard").Succeeds()
	s.Run("test", "-e", "root/usr").Fails()
	s.Run("kubectl", "get", "configmaps").Succeeds().Says("note")
}

func TestPackageFromACloneGuards(t *testing.T) {
	s := theLab.Scenario(t)
	s.Run("git", "clone", "--quiet", "file://"+checkout("."), "src").Succeeds()
	// The lab has no network, so the build gets its modules from the developer's cache.
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		s.Setenv(name, onHost(t, "go", "env", name))
	}
	s.Setenv("GOPROXY", "off")
	withGo := "PATH=" + filepath.Join(onHost(t, "go", "env", "GOROOT"), "bin") + ":/usr/bin:/bin"
	commit := "(commit " + strings.TrimSpace(s.Run("git", "-C", "src", "rev-parse", "HEAD").Succeeds().Output()) + ")"

	s.Run(withGo, "CGO_ENABLED=0", "go", "build", "-C", "src", "-o", s.Path("plain"), "./cmd/kguard").Succeeds()
	s.Run("./plain", "version").Succeeds().Says(commit)

	s.Run(withGo, "make", "-C", "src", "install", "PREFIX=~/.local").Succeeds()
	s.Run("rm", "-rf", "src").Succeeds()
	findKguardIn(s, ".local/bin")
	s.Run("kguard", "version").Succeeds().Says(commit)
	guardsAnApply(t, s, ".local/bin")
}

// editAsTold makes the edit of the removal message, and returns the kind of entry that it met.
func editAsTold(e *api.ExecConfig) (kind string) {
	switch {
	case slices.Equal(e.Args[:2], []string{"token", "--"}):
		e.Command, e.Args = e.Args[2], e.Args[3:]
		return "wrapped"
	case slices.Equal(e.Args[:2], []string{"token", "--cluster-name"}):
		e.Command, e.Args = "aws", slices.Concat([]string{"eks", "get-token", "--output", "json"}, e.Args[1:])
		return "native"
	}
	return "neither"
}

func TestPackageRemovedBeforeUninstall(t *testing.T) {
	for kind, install := range map[string][]string{"wrapped": {"kguard", "install"}, "native": {"kguard", "install", "--native"}} {
		t.Run(kind, func(t *testing.T) {
			s := theLab.Scenario(t)
			installDeb(t, s)
			s.Run("aws", "eks", "update-kubeconfig", "--name", "dev", "--alias", "dev", "--profile", "default",
				"--role-arn", "arn:aws:iam::111122223333:role/admin").Succeeds()
			s.Run(install...).Succeeds()
			whoami := func(context string) *lab.Result { return s.Run("kubectl", "--context", context, "auth", "whoami") }
			whoami("dev").Succeeds().Says("role/admin")

			dpkg(s, "--remove", "kguard").Succeeds().Says(removalMessage).
				Says("token, --, PROGRAM make PROGRAM the command, and delete these three args").
				Says("token, --cluster-name make aws the command, and replace token with the four args eks, get-token, --output, json").
				Says("aws eks update-kubeconfig")
			whoami("dev").Fails().Says("getting credentials: exec:")

			config := s.Kubeconfig()
			if met := editAsTold(config.AuthInfos[s.Dev.ARN()].Exec); met != kind {
				t.Fatalf("the entry is %s, want %s", met, kind)
			}
			s.Write(".kube/config", string(must(clientcmd.Write(*config.Config))))
			whoami("dev").Succeeds().Says("role/admin")

			whoami("prod").Fails().Says("getting credentials: exec:")
			s.AddContext(s.Prod)
			whoami("prod").Succeeds().Says(":user/lab")
		})
	}
}

func TestPackageCompletesContextsInEachShell(t *testing.T) {
	s := theLab.Scenario(t)
	installDeb(t, s)
	for _, name := range []string{"d$(touch ran)", "d`touch ran`", "d;touch ran"} {
		s.KubectlConfig("set-context", name)
	}
	// Each script is found where the package put it, by the shell's own means.
	s.Setenv("XDG_DATA_DIRS", s.Path("root/usr/share"))
	s.Write("bash", `source /usr/share/bash-completion/bash_completion
_completion_loader kguard
COMP_LINE='kguard use d' COMP_WORDS=(kguard use d) COMP_CWORD=2 COMP_POINT=12
__start_kguard 2>/dev/null
echo "offers ${COMPREPLY[*]}."`)
	s.Write("fish", `echo "offers "(complete --do-complete 'kguard use d')"."`)
	// zsh completes only at a terminal, where the line is then turned into an echo.
	s.Write("zsh", `zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($XDG_DATA_DIRS/zsh/vendor-completions $fpath); autoload compinit; compinit -u -D; bindkey -e; echo ready$?'
zpty -r shell out '*ready0*'
zpty -w shell $'kguard use d\t\C-aprint -r -- \C-e :$?'
zpty -r shell out '* :[01]*'
out=${out##*kguard use }
echo "offers ${out%% :*}."`)
	for _, shell := range []string{"bash", "fish", "zsh"} {
		s.Run("TERM=xterm", shell, s.Path(shell)).Succeeds().Says("offers dev.").Omits("touch")
	}
	if _, err := os.Stat(s.Path("ran")); err == nil {
		t.Error("a context's name was run")
	}
}
