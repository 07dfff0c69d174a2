package world

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kguard/e2e/standin"
)

// The commands with which scripts make, change and destroy clusters.

// The accounts of the AWS profiles "default" and "other".
const (
	defaultAccount = "111122223333"
	otherAccount   = "444455556666"
)

var Loopback = netip.MustParseAddr("127.0.0.1")

type eksCluster struct {
	*standin.APIServer
	id, name, account string
	born              time.Time
}

func (c eksCluster) described() standin.EKSCluster {
	return standin.EKSCluster{
		Account: c.account, Region: Region, Name: c.name, Endpoint: c.URL, CA: c.CA.PEM, CreatedAt: c.born, PublicAccess: true,
	}
}

func (c eksCluster) encodedCA() string { return base64.StdEncoding.EncodeToString(c.CA.PEM) }

// objectUID is that of the ConfigMap default/app, which every cluster has.
func (c eksCluster) objectUID() string { return "uid-on-" + c.id }

// WriteProfiles gives a home the AWS profiles "default" and "other".
func WriteProfiles(home string, aws *standin.AWS) error {
	var profiles []byte
	for profile, account := range map[string]string{"default": defaultAccount, "other": otherAccount} {
		keys := aws.AddUser(account, "tester")
		profiles = fmt.Appendf(profiles, "[%s]\naws_access_key_id = %s\naws_secret_access_key = %s\n",
			profile, keys.AccessKeyID, keys.SecretAccessKey)
	}
	if err := os.MkdirAll(filepath.Join(home, ".aws"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, ".aws", "credentials"), profiles, 0o600)
}

func (w *world) find(id string) eksCluster {
	c, found := w.clusters[id]
	if !found {
		w.ts.Fatalf("the script has no cluster %s", id)
	}
	return c
}

// `cluster [-new] [-unlisted] ID[:NAME[:ACCOUNT]]...` starts clusters that EKS knows,
// born long ago unless -new, and in ~/.kube/config unless -unlisted. One with the ARN
// of an earlier one re-creates it. It sets $ID_URL, $ID_HOST, $ID_ADDR, $ID_ARN and $ID_CA.
func (w *world) cluster(args []string) {
	born := time.Now()
	if !slices.Contains(args, "-new") {
		born = born.AddDate(-1, 0, 0)
	}
	for _, arg := range args {
		if arg == "-new" || arg == "-unlisted" {
			continue
		}
		id, rest, _ := strings.Cut(arg, ":")
		name, account, _ := strings.Cut(rest, ":")
		name = cmp.Or(name, id)
		server, err := standin.NewAPIServer(w.dns, Region, TokenFor(name))
		w.ts.Check(err)
		w.ts.Defer(server.Close)
		c := eksCluster{server, id, name, cmp.Or(account, defaultAccount), born}
		c.Put("/api/v1/namespaces/kube-system", fmt.Appendf(nil, `{"metadata":{"creationTimestamp":%q}}`, born.Format(time.RFC3339)))
		c.Put(objectPath, fmt.Appendf(nil, `{"metadata":{"uid":%q}}`, c.objectUID()))
		w.publish(c)
		if !slices.Contains(args, "-unlisted") {
			w.updateKubeconfig([]string{id})
		}
	}
}

func (w *world) publish(c eksCluster) {
	w.clusters[c.id] = c
	w.aws.PutCluster(c.described())
	w.ts.Setenv(c.id+"_URL", c.URL)
	w.ts.Setenv(c.id+"_HOST", c.Host)
	w.ts.Setenv(c.id+"_ADDR", c.Addr)
	w.ts.Setenv(c.id+"_ARN", c.described().ARN())
	w.ts.Setenv(c.id+"_CA", c.encodedCA())
}

// `rotate ID` gives a cluster a new CA, of which no kubeconfig or state hears.
func (w *world) rotate(args []string) {
	c := w.find(args[0])
	w.ts.Check(c.RotateCA())
	w.publish(c)
}

// `eks-status ID STATUS` sets the status that EKS gives a cluster. While CREATING it has no endpoint.
func (w *world) eksStatus(args []string) {
	c := w.find(args[0]).described()
	c.Status = args[1]
	if c.Status == "CREATING" {
		c.Endpoint, c.CA = "", nil
	}
	w.aws.PutCluster(c)
}

// `kubeadm ID...` takes clusters out of EKS, and gives each a name of its own under the first one's CA.
func (w *world) kubeadm(args []string) {
	for _, id := range args {
		c := w.find(id)
		w.ts.Check(c.Rehome(id+".kubeadm.test", w.find(args[0]).CA))
		w.publish(c)
		w.aws.RemoveCluster(c.described().ARN())
	}
}

// `forbid ID` makes a cluster answer every read with 403.
func (w *world) forbid(args []string) { w.find(args[0]).ForbidReads() }

// `destroy ID...` takes clusters out of EKS and DNS, and stops them.
func (w *world) destroy(args []string) {
	for _, id := range args {
		c := w.find(id)
		w.aws.RemoveCluster(c.described().ARN())
		c.Close()
	}
	w.age([]string{"names", "1m"})
}

// `fault eks|sts throttle|deny|hang|none` sets how a service fails.
func (w *world) fault(args []string) {
	service, isService := map[string]standin.AWSService{"eks": standin.EKS, "sts": standin.STS}[args[0]]
	fault, isFault := map[string]standin.AWSFault{
		"throttle": standin.Throttle, "deny": standin.Deny, "hang": standin.Hang, "none": standin.NoFault,
	}[args[1]]
	if !isService || !isFault {
		w.ts.Fatalf("unknown service or fault")
	}
	w.aws.Fail(service, fault)
}

// `dns resolve|nxdomain|servfail|silence ID|control` changes the answer for a
// cluster's name, or for the control name. Unless it is followed by `now`, a minute then passes, as it does for `destroy`.
func (w *world) breakDNS(args []string) {
	host := ControlName
	if args[1] != "control" {
		host = w.find(args[1]).Host
	}
	switch args[0] {
	case "resolve":
		w.dns.Set(host, Loopback)
	case "nxdomain":
		w.dns.Remove(host)
	case "servfail":
		w.dns.Fail(host)
	case "silence":
		w.dns.Ignore(host)
	default:
		w.ts.Fatalf("unknown answer %s", args[0])
	}
	if !slices.Contains(args, "now") {
		w.age([]string{"names", "1m"})
	}
}
