package world

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
)

// The programs that scripts run around kguard. They are real processes, since
// kguard finds its caller among its ancestors.

// These files in $WORK have a line for every token that was signed, and for every
// time that Terraform was asked about a backend.
const (
	SignedLog = "signed"
	PullLog   = "pulls"
)

func inWork(name string) string { return filepath.Join(os.Getenv("WORK"), name) }

func logLine(file, line string) {
	log, err := os.OpenFile(inWork(file), os.O_WRONLY|os.O_APPEND, 0)
	ExitOn(err)
	fmt.Fprintln(log, line)
	ExitOn(log.Close())
}

func runConnected(args ...string) {
	child := exec.Command(args[0], args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	ExitOn(child.Run())
}

// TokenFor is the token that the stand-in commands give for a cluster.
func TokenFor(cluster string) string { return "token-for-" + cluster }

// ExitOn ends a stand-in program that has met an error.
func ExitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// argAfter returns the argument that follows name, if there is one.
func argAfter(name string) string {
	if i := slices.Index(os.Args, name); i >= 0 && i+1 < len(os.Args) {
		return os.Args[i+1]
	}
	return ""
}

// issuerMain is `aws eks get-token` and its like. Those with no cluster among their
// arguments take it from $LOGIN. It fails while $WORK/expired exists. Its token has an
// end, without which it is never cached, only if $TOKEN_END gives one.
func issuerMain() {
	if _, err := os.Stat(inWork("expired")); err == nil {
		fmt.Fprintln(os.Stderr, "the SSO session has expired")
		os.Exit(255)
	}
	name := cmp.Or(argAfter("--cluster-name"), argAfter("--cluster-id"), argAfter("-i"), argAfter("--kube-cluster"), os.Getenv("LOGIN"))
	logLine(SignedLog, name)
	version := execAPI + "v1beta1"
	if strings.Contains(os.Getenv("KUBERNETES_EXEC_INFO"), execAPI+`v1"`) {
		version = execAPI + "v1"
	}
	var end string
	if at := os.Getenv("TOKEN_END"); at != "" {
		end = fmt.Sprintf(`,"expirationTimestamp":%q`, at)
	}
	fmt.Printf(`{"kind":"ExecCredential","apiVersion":%q,"status":{"token":%q%s}}`+"\n", version, TokenFor(name), end)
}

// vaultMain is `aws-vault exec PROFILE -- COMMAND...`.
func vaultMain() { runConnected(os.Args[slices.Index(os.Args, "--")+1:]...) }

// assumeMain is granted's `assume PROFILE --exec COMMAND`.
func assumeMain() { runConnected("sh", "-c", argAfter("--exec")) }

// send makes a request of the cluster of --context, or else of the current
// context. --config-path stands for a provider's own kubeconfig.
// client-go runs the plugin once for each distinct attempt.
func send(method, path, attempt string) (*http.Response, error) {
	files := clientcmd.NewDefaultClientConfigLoadingRules()
	files.ExplicitPath = argAfter("--config-path")
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		files,
		&clientcmd.ConfigOverrides{CurrentContext: argAfter("--context")},
	).ClientConfig()
	if err != nil {
		return nil, err
	}
	if config.ExecProvider != nil {
		config.ExecProvider.Env = append(config.ExecProvider.Env, api.ExecEnvVar{Name: "ATTEMPT", Value: attempt})
	}
	config.Dial = standin.Dialer(os.Getenv("KGUARD_DNS_SERVER")).DialContext
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(method, config.Host+path, strings.NewReader("{}"))
	if err != nil {
		return nil, err
	}
	return client.Do(request)
}

// write puts a ConfigMap in that cluster.
func write(attempt string) error {
	response, err := send(http.MethodPut, "/api/v1/namespaces/kube-system/configmaps/aws-auth", attempt)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// kubectlMain writes once, or is `kubectl config use-context NAME`.
func kubectlMain() {
	name := argAfter("use-context")
	if name == "" {
		ExitOn(write("first"))
		return
	}
	files := clientcmd.NewDefaultPathOptions()
	files.LoadingRules.ExplicitPath = argAfter("--kubeconfig")
	config, err := files.GetStartingConfig()
	ExitOn(err)
	config.CurrentContext = name
	ExitOn(clientcmd.ModifyConfig(files, *config, false))
}

// providerMain writes once and, with `--renew-after SHELL`, runs that and writes
// again with a new token. It gives its error to Terraform on stdout.
func providerMain() {
	if slices.Contains(os.Args, "--refresh") {
		refreshMain()
		return
	}
	err := write("first")
	if err != nil && strings.HasSuffix(os.Args[0], "helm") {
		// The fault of the real provider, which kguard must never set off.
		fmt.Print("release dropped from state")
		return
	}
	if between := argAfter("--renew-after"); err == nil && between != "" {
		ExitOn(exec.Command("sh", "-c", between).Run())
		err = write("renewal")
	}
	if err != nil {
		fmt.Print(err)
	}
}

// terraformMain is `terraform [-chdir=DIR] apply -- COMMAND...`, where the
// command is a provider or else a local-exec.
func terraformMain() {
	if self, _ := os.Executable(); filepath.Base(self) == "kguard" {
		kguardMain() // it was started through a shim
	}
	if os.Args[1] == "state" || os.Args[1] == "workspace" {
		pullMain()
		return
	}
	if os.Args[1] == "show" {
		showMain()
		return
	}
	if os.Args[1] == "plan" && !slices.Contains(os.Args, "--") {
		planMain()
		return
	}
	// Leave the terminal of whoever runs the tests, or kguard may write to it.
	_, err := syscall.Setsid()
	ExitOn(err)
	if dir, found := strings.CutPrefix(os.Args[1], "-chdir="); found {
		ExitOn(os.Chdir(dir))
	}
	args := os.Args[slices.Index(os.Args, "--")+1:]
	if !strings.HasPrefix(args[0], "terraform-provider-") {
		runConnected(args...)
		return
	}
	child := exec.Command(args[0], args[1:]...)
	// A provider's stderr, and so its plugin's, never shows.
	child.Env = append(child.Environ(), "TF_PLUGIN_MAGIC_COOKIE=stand-in")
	failure, err := child.Output()
	if err != nil {
		ExitOn(fmt.Errorf("plugin did not respond: %w", err))
	}
	if len(failure) > 0 {
		ExitOn(errors.New(string(failure)))
	}
}

// pullMain is `terraform state pull` and `workspace list`, for a backend that keeps
// bucket/WORKSPACE in the root. $BACKEND makes it hang, fail or cut its output.
func pullMain() {
	logLine(PullLog, fmt.Sprintf("%s %s as %s",
		filepath.Base(os.Args[0]), strings.Join(os.Args[1:], " "), cmp.Or(os.Getenv("AWS_PROFILE"), "default")))
	if os.Args[1] == "workspace" {
		workspaces, err := os.ReadDir("bucket")
		ExitOn(err)
		for _, workspace := range workspaces {
			fmt.Println(" ", workspace.Name())
		}
		return
	}
	state, err := os.ReadFile(filepath.Join("bucket", cmp.Or(os.Getenv("TF_WORKSPACE"), "default")))
	ExitOn(err)
	switch os.Getenv("BACKEND") {
	case "hang":
		time.Sleep(time.Hour)
	case "fail":
		ExitOn(errors.New("access denied for secret-in-error"))
	case "cut":
		state = state[:len(state)/2]
	}
	fmt.Printf("%s", state)
}
