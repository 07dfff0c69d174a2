package lab

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"os"
	"strings"
	"time"

	"kguard/e2e/standin"
)

// AddBareContexts adds entries with no cluster behind them. Each has a CA of its
// own, of the kind and size that EKS gives. Call it before Guard.
func (s *Scenario) AddBareContexts(count int) {
	s.t.Helper()
	const bits = 2048
	signer, err := rsa.GenerateKey(rand.Reader, bits)
	s.must(err)
	clusters := make([]standin.EKSCluster, count)
	for i := range clusters {
		// Nothing is signed under these, so any odd number will do for a key, and a real one is slow to find.
		modulus, err := rand.Int(rand.Reader, signer.N)
		s.must(err)
		key := &rsa.PublicKey{N: modulus.SetBit(modulus, 0, 1).SetBit(modulus, bits-1, 1), E: signer.E}
		ca := &x509.Certificate{
			SerialNumber: big.NewInt(1<<62 + int64(i)), Subject: pkix.Name{CommonName: "kubernetes"}, DNSNames: []string{"kubernetes"},
			NotBefore: time.Now(), NotAfter: time.Now().AddDate(10, 0, 0), IsCA: true, BasicConstraintsValid: true,
			KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment | x509.KeyUsageCertSign,
		}
		der, err := x509.CreateCertificate(rand.Reader, ca, ca, key, signer)
		s.must(err)
		clusters[i] = standin.EKSCluster{
			Account: account, Region: region, Name: fmt.Sprint("team", i), Endpoint: "https://" + standin.EKSHostname(region),
			CA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		}
	}
	s.addEntries(clusters)
}

// serviceResources are one module's part of a state, laid out as Terraform does.
const serviceResources = `
    {
      "module": "module.service%[1]d",
      "mode": "managed",
      "type": "aws_iam_role",
      "name": "this",
      "provider": "provider[\"registry.terraform.io/hashicorp/aws\"]",
      "instances": [
        {
          "schema_version": 0,
          "attributes": {
            "arn": "arn:aws:iam::111122223333:role/service%[1]d",
            "assume_role_policy": "{\"Statement\":[{\"Action\":\"sts:AssumeRole\",\"Effect\":\"Allow\",\"Principal\":{\"Service\":\"ec2.amazonaws.com\"}}],\"Version\":\"2012-10-17\"}",
            "create_date": "2025-03-14T09:26:53Z",
            "description": "Runs service%[1]d",
            "force_detach_policies": false,
            "id": "service%[1]d",
            "inline_policy": [
              {
                "name": "data",
                "policy": "{\"Statement\":[{\"Action\":[\"s3:GetObject\",\"s3:PutObject\",\"s3:ListBucket\"],\"Effect\":\"Allow\",\"Resource\":[\"arn:aws:s3:::service%[1]d\",\"arn:aws:s3:::service%[1]d/*\"]},{\"Action\":[\"sqs:ReceiveMessage\",\"sqs:DeleteMessage\"],\"Effect\":\"Allow\",\"Resource\":\"arn:aws:sqs:us-west-2:111122223333:service%[1]d\"}],\"Version\":\"2012-10-17\"}"
              }
            ],
            "managed_policy_arns": [
              "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore",
              "arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy"
            ],
            "max_session_duration": 3600,
            "name": "service%[1]d",
            "name_prefix": "",
            "path": "/",
            "permissions_boundary": null,
            "tags": %[2]s,
            "tags_all": %[2]s,
            "unique_id": "AROA%017[1]X"
          },
          "sensitive_attributes": [],
          "private": "bnVsbA=="
        }
      ]
    },
    {
      "module": "module.service%[1]d",
      "mode": "managed",
      "type": "aws_security_group",
      "name": "this",
      "provider": "provider[\"registry.terraform.io/hashicorp/aws\"]",
      "instances": [
        {
          "schema_version": 1,
          "attributes": {
            "arn": "arn:aws:ec2:us-west-2:111122223333:security-group/sg-%017[1]x",
            "description": "Traffic of service%[1]d",
            "egress": [%[3]s
            ],
            "id": "sg-%017[1]x",
            "ingress": [%[3]s
            ],
            "name": "service%[1]d",
            "name_prefix": "",
            "owner_id": "111122223333",
            "region": "us-west-2",
            "revoke_rules_on_delete": false,
            "tags": %[2]s,
            "tags_all": %[2]s,
            "timeouts": null,
            "vpc_id": "vpc-0a1b2c3d4e5f60718"
          },
          "sensitive_attributes": [],
          "private": "eyJzY2hlbWFfdmVyc2lvbiI6IjEifQ==",
          "dependencies": [
            "module.network.aws_vpc.this",
            "module.service%[1]d.aws_iam_role.this"
          ]
        }
      ]
    },`

const serviceTags = `{
              "CostCenter": "platform",
              "Environment": "dev",
              "ManagedBy": "terraform",
              "Name": "service%d"
            }`

const serviceRule = `
              {
                "cidr_blocks": [
                  "10.0.0.0/16",
                  "10.1.0.0/16"
                ],
                "description": "From the private subnets",
                "from_port": %[1]d,
                "ipv6_cidr_blocks": [],
                "prefix_list_ids": [],
                "protocol": "tcp",
                "security_groups": [],
                "self": false,
                "to_port": %[1]d
              }`

// GrowState puts ordinary AWS resources in front of those in the root's local
// state, until that has this many bytes.
func (r *Stack) GrowState(size int) *Stack {
	r.s.t.Helper()
	const list = `"resources": [`
	before, after, found := strings.Cut(r.localState(), list)
	if !found {
		r.s.t.Fatalf("the state of %s lists no resources", r.name)
	}
	rules := fmt.Sprintf(serviceRule, 443) + "," + fmt.Sprintf(serviceRule, 8080)
	state := []byte(before + list)
	for i := 0; len(state)+len(after) < size; i++ {
		state = fmt.Appendf(state, serviceResources, i, fmt.Sprintf(serviceTags, i), rules)
	}
	r.Write("terraform.tfstate", string(state)+after)
	return r
}

// RenewState rewrites the local state in place under a new lineage, so that
// nothing that was learned from it holds.
func (r *Stack) RenewState() {
	r.s.t.Helper()
	state := r.localState()
	r.Write("terraform.tfstate", strings.Replace(state, lineage.FindString(state), newLineage(), 1))
}

func (r *Stack) localState() string {
	r.s.t.Helper()
	state, err := os.ReadFile(r.path("terraform.tfstate"))
	r.s.must(err)
	return string(state)
}
