package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"kguard/e2e/standin"
)

const (
	provider    = "terraform-provider-kubernetes"
	started     = "terraform: applying"
	execVersion = "client.authentication.k8s.io/v1beta1"
	awsAuthPath = "/api/v1/namespaces/kube-system/configmaps/aws-auth"
	awsAuth     = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"aws-auth"}}`
)

func tokenFor(cluster string) string { return "stand-in-token-for-" + cluster }

// getToken stands in for `aws eks get-token`, with the cluster's name as the last argument.
func getToken(args []string) error {
	_, err := fmt.Printf(`{"kind":"ExecCredential","apiVersion":%q,"status":{"token":%q}}`,
		execVersion, tokenFor(args[len(args)-1]))
	return err
}

// apply stands in for Terraform. kguard knows a run by its processes, so the provider is one of its own.
func apply() error {
	fmt.Println(started)
	plugin := exec.Command(provider)
	plugin.Stdout, plugin.Stderr = os.Stdout, os.Stderr
	if plugin.Run() != nil {
		return errors.New("the apply failed")
	}
	return nil
}

// send makes one request about aws-auth to whichever cluster is current, as kubectl or a provider does.
func send(method, done string) error {
	config, err := clientcmd.BuildConfigFromKubeconfigGetter("", clientcmd.NewDefaultClientConfigLoadingRules().Load)
	if err != nil {
		return err
	}
	config.Dial = standin.Dialer(os.Getenv("KGUARD_DNS_SERVER")).DialContext
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, config.Host+awsAuthPath, strings.NewReader(awsAuth))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Under Terraform, a refusal comes quoted in client-go's error.
		if _, refusal, quoted := strings.Cut(failure.Err.Error(), "\n\n"); quoted {
			fmt.Println(refusal[:strings.LastIndex(refusal, "\n")])
		}
		return errors.New("got no credential")
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the cluster answered %s", response.Status)
	}
	fmt.Println(done)
	return nil
}
