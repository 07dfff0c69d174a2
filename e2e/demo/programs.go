package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"kguard/e2e/standin"
)

const (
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

// writeAWSAuth writes to whichever cluster is current, as a provider that reads the kubeconfig does.
func writeAWSAuth() error {
	config, err := clientcmd.BuildConfigFromFlags("", clientcmd.RecommendedHomeFile)
	if err != nil {
		return err
	}
	config.Dial = standin.Dialer(os.Getenv("KGUARD_DNS_SERVER")).DialContext
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPut, config.Host+awsAuthPath, strings.NewReader(awsAuth))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // The URL is long, and the refusal has named the cluster.
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the cluster answered %s", response.Status)
	}
	fmt.Println("configmap/aws-auth written")
	return nil
}
