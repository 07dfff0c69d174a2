package terraform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// findStateSecret fails unless the cluster that a kubernetes backend leads to has the state's Secret.
func (r *Root) findStateSecret(ctx context.Context) error {
	config, err := r.backendClient()
	if err != nil {
		return fmt.Errorf("the backend leads to no cluster: %w", err)
	}
	config.Dial = (&net.Dialer{Resolver: r.Resolver}).DialContext
	// client-go has no way to stop a token command.
	found := make(chan error, 1)
	go func() { found <- findSecret(ctx, config, r.stateSecret()) }()
	select {
	case err := <-found:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func findSecret(ctx context.Context, config *rest.Config, path string) error {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return errors.New("the backend's host is not an address")
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.JoinPath(path).String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusNotFound:
		return fmt.Errorf("the backend leads to %s, which does not hold the state; switch to the cluster that does", server.Host)
	}
	return fmt.Errorf("%s answered %d when asked for the state's Secret", server.Host, response.StatusCode)
}

// backendClient returns the connection that the kubernetes backend makes from its settings.
func (r *Root) backendClient() (*rest.Config, error) {
	config, err := r.backendKubeconfig()
	if err != nil {
		return nil, err
	}
	config.Host = cmp.Or(r.backendSetting("host", "KUBE_HOST"), config.Host)
	config.Username = cmp.Or(r.backendSetting("username", "KUBE_USER"), config.Username)
	config.Password = cmp.Or(r.backendSetting("password", "KUBE_PASSWORD"), config.Password)
	config.BearerToken = cmp.Or(r.backendSetting("token", "KUBE_TOKEN"), config.BearerToken)
	config.Insecure = config.Insecure || r.backendFlag("insecure", "KUBE_INSECURE")
	config.CAData = []byte(cmp.Or(r.backendSetting("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"), string(config.CAData)))
	config.CertData = []byte(cmp.Or(r.backendSetting("client_certificate", "KUBE_CLIENT_CERT_DATA"), string(config.CertData)))
	config.KeyData = []byte(cmp.Or(r.backendSetting("client_key", "KUBE_CLIENT_KEY_DATA"), string(config.KeyData)))
	if oidc := config.AuthProvider; oidc != nil {
		// Renewing its token would rewrite the kubeconfig.
		config.BearerToken, config.AuthProvider = cmp.Or(config.BearerToken, oidc.Config["id-token"]), nil
	}
	if command := config.ExecProvider; command != nil {
		r.runAsBackend(command)
	}
	return config, nil
}

func (r *Root) backendKubeconfig() (*rest.Config, error) {
	if r.backendFlag("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG") {
		return rest.InClusterConfig()
	}
	overrides := &clientcmd.ConfigOverrides{CurrentContext: r.backendSetting("config_context", "KUBE_CTX")}
	overrides.Context.AuthInfo = r.backendSetting("config_context_auth_info", "KUBE_CTX_AUTH_INFO")
	overrides.Context.Cluster = r.backendSetting("config_context_cluster", "KUBE_CTX_CLUSTER")
	overrides.AuthInfo.Exec = r.backend.tokenCommand()
	files := &clientcmd.ClientConfigLoadingRules{Precedence: r.backendFiles()}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) && r.backendSetting("host", "KUBE_HOST") != "" {
		return &rest.Config{ExecProvider: overrides.AuthInfo.Exec}, nil
	}
	return config, err
}

func (r *Root) backendFiles() (files []string) {
	_ = json.Unmarshal(r.backend.Config["config_paths"], &files) // absent counts as unset
	if path := r.backendSetting("config_path", "KUBE_CONFIG_PATH"); path != "" {
		files = []string{path}
	}
	if len(files) == 0 {
		files = filepath.SplitList(r.Env.Get("KUBE_CONFIG_PATHS"))
	}
	for i, file := range files {
		if below, ok := strings.CutPrefix(file, "~/"); ok {
			file = filepath.Join(r.Env.Get("HOME"), below)
		}
		files[i] = r.path(file)
	}
	return files
}

func (r *Root) backendSetting(name, variable string) string {
	return cmp.Or(r.backend.setting(name), r.Env.Get(variable))
}

func (r *Root) backendFlag(name, variable string) bool {
	if on, err := strconv.ParseBool(strings.Trim(string(r.backend.Config[name]), `"`)); err == nil {
		return on
	}
	on, _ := strconv.ParseBool(r.Env.Get(variable))
	return on
}

// tokenCommand returns the backend's exec block, or nil.
func (b backendRecord) tokenCommand() *api.ExecConfig {
	var block struct {
		APIVersion string            `json:"api_version"`
		Command    string            `json:"command"`
		Args       []string          `json:"args"`
		Env        map[string]string `json:"env"`
	}
	// It is recorded alone or as a list of one.
	_ = json.Unmarshal([]byte(strings.Trim(string(b.Config["exec"]), "[]")), &block)
	if block.Command == "" {
		return nil
	}
	command := &api.ExecConfig{APIVersion: block.APIVersion, Command: block.Command, Args: block.Args, InteractiveMode: api.NeverExecInteractiveMode}
	for name, value := range block.Env {
		command.Env = append(command.Env, api.ExecEnvVar{Name: name, Value: value})
	}
	return command
}

// runAsBackend gives a token command the environment that it has under a pull.
func (r *Root) runAsBackend(command *api.ExecConfig) {
	var env []api.ExecEnvVar
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		env = append(env, api.ExecEnvVar{Name: name, Value: value})
	}
	env = append(env, api.ExecEnvVar{Name: Pulling, Value: "-"})
	command.Env = append(env, command.Env...)
	command.InteractiveMode = api.NeverExecInteractiveMode
	if strings.Contains(command.Command, "/") {
		command.Command = r.path(command.Command)
	}
}
