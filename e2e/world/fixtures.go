package world

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// The commands with which scripts write kubeconfigs, states and requests.

func (w *world) editKubeconfig(edit func(*api.Config)) {
	path := filepath.Join(w.ts.Getenv("HOME"), ".kube", "config")
	config, err := clientcmd.LoadFromFile(path)
	if errors.Is(err, os.ErrNotExist) {
		config, err = api.NewConfig(), nil
	}
	w.ts.Check(err)
	edit(config)
	w.ts.Check(clientcmd.WriteToFile(*config, path))
}

// `update-kubeconfig ID` writes a cluster's entries as the AWS CLI does, unguarded
// and with ID as the context.
func (w *world) updateKubeconfig(args []string) {
	c := w.find(args[0])
	user := &api.ExecConfig{
		APIVersion: execAPI + "v1beta1",
		Command:    "aws",
		Args:       []string{"--region", Region, "eks", "get-token", "--cluster-name", c.name},
	}
	if c.account == otherAccount {
		user.Env = []api.ExecEnvVar{{Name: "AWS_PROFILE", Value: "other"}}
	}
	arn := c.described().ARN()
	w.editKubeconfig(func(config *api.Config) {
		config.Clusters[arn] = &api.Cluster{Server: c.URL, CertificateAuthorityData: c.CA.PEM}
		config.Contexts[c.id] = &api.Context{Cluster: arn, AuthInfo: arn}
		config.AuthInfos[arn] = &api.AuthInfo{Exec: user}
	})
}

// `context NAME` sets the current context.
func (w *world) context(args []string) {
	w.editKubeconfig(func(config *api.Config) { config.CurrentContext = args[0] })
}

// `state [-serial N] [-lineage NAME] FILE [[KIND:]ID...]` writes a state that manages
// those EKS clusters. The other kinds are private, one with no public endpoint; data,
// its data source; object, a ConfigMap that was made on it; and kind, a kind_cluster
// at its address.
func (w *world) state(args []string) {
	flags := flag.NewFlagSet("state", flag.ContinueOnError)
	serial, lineage := flags.Int("serial", 1, ""), flags.String("lineage", "test", "")
	w.ts.Check(flags.Parse(args))
	args = flags.Args()
	var resources []string
	for _, arg := range args[1:] {
		kind, id, found := strings.Cut(arg, ":")
		if !found {
			kind, id = "managed", arg
		}
		resources = append(resources, w.resource(kind, w.find(id)))
	}
	path := w.ts.MkAbs(args[0])
	w.ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.ts.Check(os.WriteFile(path,
		fmt.Appendf(nil, `{"version":4,"serial":%d,"lineage":%q,"resources":[%s]}`, *serial, *lineage, strings.Join(resources, ",")), 0o600))
}

func (w *world) resource(kind string, c eksCluster) string {
	block := func(mode, resourceType, provider, attributes string) string {
		return fmt.Sprintf(`{"mode":%q,"type":%q,"name":%q,"provider":%q,"instances":[{"attributes":{%s}}]}`,
			mode, resourceType, c.id, `provider["registry.terraform.io/`+provider+`"]`, attributes)
	}
	eks := fmt.Sprintf(`"name":%q,"arn":%q,"endpoint":%q,"certificate_authority":[{"data":%q}]`,
		c.name, c.described().ARN(), c.URL, c.encodedCA())
	switch kind {
	case "managed", "data":
		return block(kind, "aws_eks_cluster", "hashicorp/aws", eks)
	case "private":
		return block("managed", "aws_eks_cluster", "hashicorp/aws", eks+`,"vpc_config":[{"endpoint_public_access":false}]`)
	case "object":
		return block("managed", "kubernetes_config_map_v1", "hashicorp/kubernetes", fmt.Sprintf(
			`"metadata":[{"name":"app","namespace":"default","uid":%q}],"data":{"password":"secret-in-state"}`, c.objectUID()))
	case "kind":
		return block("managed", "kind_cluster", "tehcyx/kind", fmt.Sprintf(
			`"name":%q,"endpoint":"https://%s","cluster_ca_certificate":%q`, c.name, c.Addr, c.CA.PEM))
	}
	w.ts.Fatalf("unknown kind %s", kind)
	return ""
}

// `backend DIR` records an S3 backend there, as init does. See pullMain for its state.
func (w *world) backend(args []string) {
	dir := filepath.Join(w.ts.MkAbs(args[0]), ".terraform")
	w.ts.Check(os.MkdirAll(dir, 0o700))
	w.ts.Check(os.WriteFile(filepath.Join(dir, "terraform.tfstate"),
		[]byte(`{"version":3,"backend":{"type":"s3","config":{"bucket":"states","key":"root"}}}`), 0o600))
}

// `request VERSION URL [FIELDS]` sets KUBERNETES_EXEC_INFO. FIELDS is more of the cluster, in JSON.
func (w *world) request(args []string) {
	fields := append([]string{fmt.Sprintf(`"server":%q`, args[1])}, args[2:]...)
	w.ts.Setenv("KUBERNETES_EXEC_INFO", fmt.Sprintf(
		`{"kind":"ExecCredential","apiVersion":%q,"spec":{"interactive":false,"cluster":{%s}}}`,
		execAPI+args[0], strings.Join(fields, ",")))
}

// `expand FILE...` fills in the variables in fixtures.
func (w *world) expand(args []string) {
	for _, file := range args {
		w.ts.Check(os.WriteFile(w.ts.MkAbs(file), []byte(os.Expand(w.ts.ReadFile(file), w.ts.Getenv)), 0o600))
	}
}
