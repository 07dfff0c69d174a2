// Package eks owns all that kguard knows of AWS. It finds credentials as the AWS CLI
// does, signs tokens with them, and asks EKS about clusters.
package eks

import "kguard/internal/process"

// Signer is what a token command says of who signs: the options of
// `aws eks get-token`, and what the kubeconfig entry adds to the environment.
type Signer struct {
	Region, Profile, Role string
	Env                   process.Env
}
