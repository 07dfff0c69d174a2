package cluster

import (
	"bytes"
	"encoding/pem"
	"strings"
	"testing"
)

func bundle(names ...string) []byte {
	var b []byte
	for _, name := range names {
		b = append(b, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(name)})...)
	}
	return b
}

func TestSame(t *testing.T) {
	const (
		dev    = "https://AB12.gr7.us-west-2.eks.amazonaws.com"
		prod   = "https://CD34.gr7.us-west-2.eks.amazonaws.com"
		devARN = "arn:aws:eks:us-west-2:111122223333:cluster/dev"
	)
	a, b := bundle("a"), bundle("b")
	byARN, _ := FromARN(devARN)
	for name, tc := range map[string]struct {
		x, y Cluster
		want bool
	}{
		"EKS case, port and dot":    {Cluster{Server: dev}, Cluster{Server: "https://ab12.GR7.us-west-2.eks.amazonaws.com.:443/"}, true},
		"EKS rotated CA":            {Cluster{Server: dev, CA: a}, Cluster{Server: dev, CA: b}, true},
		"EKS shared CA":             {Cluster{Server: dev, CA: a}, Cluster{Server: prod, CA: a}, false},
		"EKS re-created":            {Cluster{Server: dev, ARN: devARN}, Cluster{Server: prod, ARN: devARN}, false},
		"EKS in China":              {Cluster{Server: "https://a.yl4.cn-north-1.eks.amazonaws.com.cn", CA: a}, Cluster{Server: "https://b.yl4.cn-north-1.eks.amazonaws.com.cn", CA: a}, false},
		"EKS on IPv6":               {Cluster{Server: "https://a.gr7.eu-west-1.api.aws", CA: a}, Cluster{Server: "https://b.gr7.eu-west-1.api.aws", CA: a}, false},
		"tunnel by server name":     {Cluster{Server: dev}, Cluster{Server: "https://localhost:8443", TLSName: "ab12.gr7.us-west-2.eks.amazonaws.com"}, true},
		"tunnel to another":         {Cluster{Server: prod}, Cluster{Server: "https://localhost:8443", TLSName: "ab12.gr7.us-west-2.eks.amazonaws.com"}, false},
		"tunnel by CA":              {Cluster{Server: dev, CA: a}, Cluster{Server: "https://localhost:8443", CA: bundle("c", "a")}, true},
		"CA with CRLF":              {Cluster{Server: "https://x", CA: a}, Cluster{Server: "https://x", CA: bytes.ReplaceAll(a, []byte("\n"), []byte("\r\n"))}, true},
		"one CA, two addresses":     {Cluster{Server: "https://x", CA: a}, Cluster{Server: "https://y", CA: a}, false},
		"one CA, two local ports":   {Cluster{Server: "https://127.0.0.1:1", CA: a}, Cluster{Server: "https://127.0.0.1:2", CA: a}, false},
		"one CA, one local port":    {Cluster{Server: "https://127.0.0.1:1", CA: a}, Cluster{Server: "https://localhost:1", CA: a}, true},
		"one CA, by server name":    {Cluster{Server: "https://x", CA: a}, Cluster{Server: "https://y", TLSName: "X", CA: a}, true},
		"two behind one URL":        {Cluster{Server: "https://x", CA: a, Behind: "dev"}, Cluster{Server: "https://x", CA: a, Behind: "prod"}, false},
		"two Teleport clusters":     {Cluster{Server: "https://x", Behind: "dev@eu"}, Cluster{Server: "https://x", Behind: "dev@us"}, false},
		"an older record":           {Cluster{Server: "https://x", Behind: "dev"}, Cluster{Server: "https://x", Behind: "dev@us"}, true},
		"tsh's local proxy":         {Cluster{Server: "https://x", CA: a, Behind: "dev@eu"}, Cluster{Server: "https://x", CA: b, TLSName: "646576.eu"}, true},
		"two at that proxy":         {Cluster{Server: "https://x", CA: a, TLSName: "70726f64.eu"}, Cluster{Server: "https://x", CA: a, TLSName: "646576.eu"}, false},
		"two there, hashed":         {Cluster{Server: "https://x", CA: a, TLSName: "k" + strings.Repeat("a", 52) + ".eu"}, Cluster{Server: "https://x", CA: a, TLSName: "k" + strings.Repeat("b", 52) + ".eu"}, false},
		"two server names":          {Cluster{Server: "https://x", CA: a, TLSName: "api.eu"}, Cluster{Server: "https://x", CA: a, TLSName: "kube.eu"}, true},
		"k3d on every address":      {Cluster{Server: "https://0.0.0.0:1", CA: a}, Cluster{Server: "https://127.0.0.1:1", CA: a}, true},
		"k3d on another port":       {Cluster{Server: "https://0.0.0.0:1", CA: a}, Cluster{Server: "https://127.0.0.1:2", CA: a}, false},
		"its other address":         {Cluster{Server: "https://x", Also: []Cluster{{Server: "https://y"}}}, Cluster{Server: "https://y"}, true},
		"one private address":       {Cluster{Server: "https://x", Also: []Cluster{{Server: "10.0.0.2"}}}, Cluster{Server: "https://y", Also: []Cluster{{Server: "10.0.0.2"}}}, false},
		"kind re-created on a port": {Cluster{Server: "https://127.0.0.1:6443", CA: a}, Cluster{Server: "https://127.0.0.1:6443", CA: b}, false},
		"Rancher paths":             {Cluster{Server: "https://r/k8s/clusters/1", CA: a}, Cluster{Server: "https://r/k8s/clusters/2", CA: a}, false},
		"bare address":              {Cluster{Server: "203.0.113.7", CA: a}, Cluster{Server: "https://203.0.113.7:443/"}, true},
		"other port":                {Cluster{Server: "https://x:6443"}, Cluster{Server: "https://x"}, false},
		"name and region":           {Cluster{Name: "dev", Region: "us-west-2"}, Cluster{Server: dev, Name: "dev", Region: "us-west-2", ARN: devARN}, true},
		"name in another region":    {Cluster{Name: "dev", Region: "eu-west-1"}, byARN, false},
		"ARN against an endpoint":   {byARN, Cluster{Server: prod, Name: "dev", Region: "us-west-2"}, false},
		"nothing":                   {Cluster{}, Cluster{}, false},
	} {
		if Same(tc.x, tc.y) != tc.want || Same(tc.y, tc.x) != tc.want {
			t.Errorf("%s: want %v both ways", name, tc.want)
		}
	}
}
