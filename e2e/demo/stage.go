package main

import (
	"errors"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/standin"
)

const region = "us-west-2"

// A stage is a temporary home directory and the servers that its files name.
type stage struct {
	home     string
	dns      *standin.DNS
	clusters map[string]*standin.APIServer
}

func newStage(kguard string) (*stage, error) {
	dns, err := standin.NewDNS("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	dns.Set("eks."+region+".amazonaws.com", netip.MustParseAddr("127.0.0.1")) // or kguard would take itself to be offline
	s := &stage{dns: dns, clusters: map[string]*standin.APIServer{}}
	if err := s.build(kguard); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stage) build(kguard string) (err error) {
	if s.home, err = os.MkdirTemp("", "kguard-demo-"); err != nil {
		return err
	}
	for _, name := range []string{"dev", "prod", "old"} {
		cluster, err := standin.NewAPIServer(s.dns, region, tokenFor(name))
		if err != nil {
			return err
		}
		cluster.Put(awsAuthPath, []byte(awsAuth))
		s.clusters[name] = cluster
	}
	s.clusters["old"].Close()
	return errors.Join(s.linkPrograms(kguard), s.writeKubeconfig(), s.writeRoots())
}

func (s *stage) close() {
	for _, cluster := range s.clusters {
		cluster.Close()
	}
	s.dns.Close()
	os.RemoveAll(s.home)
}

func (s *stage) path(name string) string { return filepath.Join(s.home, name) }

func (s *stage) linkPrograms(kguard string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if kguard, err = filepath.Abs(kguard); err != nil {
		return err
	}
	realMake, err := exec.LookPath("make")
	if err != nil {
		return err
	}
	return errors.Join(
		os.Mkdir(s.path("bin"), 0o700),
		os.Symlink(kguard, s.path("bin/kguard")),
		os.Symlink(realMake, s.path("bin/make")),
		os.Symlink(self, s.path("bin/aws")),
		os.Symlink(self, s.path("bin/kubectl")),
		os.Symlink(self, s.path("bin/terraform")),
		os.Symlink(self, s.path("bin/"+provider)),
	)
}

func arn(name string) string { return "arn:aws:eks:" + region + ":111122223333:cluster/" + name }

// writeKubeconfig makes the entries that `aws eks update-kubeconfig --alias` does.
func (s *stage) writeKubeconfig() error {
	config := api.NewConfig()
	for name, cluster := range s.clusters {
		config.Clusters[arn(name)] = &api.Cluster{Server: cluster.URL, CertificateAuthorityData: cluster.CA.PEM}
		config.AuthInfos[arn(name)] = &api.AuthInfo{Exec: &api.ExecConfig{
			APIVersion: execVersion,
			Command:    "aws",
			Args:       []string{"--region", region, "eks", "get-token", "--cluster-name", name},
		}}
		config.Contexts[name] = &api.Context{Cluster: arn(name), AuthInfo: arn(name)}
	}
	return clientcmd.WriteToFile(*config, s.path(".kube/config"))
}

// writes counts what a cluster has been asked to change.
func (s *stage) writes(cluster string) int {
	return len(slices.DeleteFunc(s.clusters[cluster].Requests(), func(r standin.APIRequest) bool { return r.Method == http.MethodGet }))
}

func (s *stage) useContext(name string) error {
	config, err := clientcmd.LoadFromFile(s.path(".kube/config"))
	if err != nil {
		return err
	}
	config.CurrentContext = name
	return clientcmd.WriteToFile(*config, s.path(".kube/config"))
}

// run starts a login shell. It passes on nothing of the user's environment, so no setting can lead to their files.
func (s *stage) run(dir string, command string) (string, error) {
	cmd := exec.Command("/bin/sh", "-c", "[ ! -e ~/.profile ] || . ~/.profile; "+command)
	cmd.Dir = s.path(dir)
	cmd.Env = []string{
		"HOME=" + s.home,
		"TMPDIR=" + s.home,
		"PATH=" + s.path("bin"),
		"KGUARD_DNS_SERVER=" + s.dns.Addr(),
		"AWS_EC2_METADATA_DISABLED=true",
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}
