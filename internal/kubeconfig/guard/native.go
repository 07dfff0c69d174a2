package guard

import (
	"cmp"
	"path/filepath"
	"slices"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/internal/eks"
	"kguard/internal/kubeconfig"
	"kguard/internal/token"
	"kguard/internal/token/issuer"
)

// awsCLI holds the AWS CLI's name, and where its installers put it. An aws elsewhere may do more than sign.
var awsCLI = []string{"aws", "/usr/bin/aws", "/usr/local/bin/aws", "/opt/homebrew/bin/aws", "/snap/bin/aws"}

func signsNatively(e *clientcmdapi.ExecConfig) bool {
	s, ok := issuer.ReadOwn(e.Args)
	return ok && s.Cluster != ""
}

// convert puts kguard's own flags in place of the command that a guarded user wraps, or says why it does not.
func convert(d *kubeconfig.Document, name, kguard string) (why string) {
	u := d.Config.AuthInfos[name]
	e := u.Exec
	kept, err := readUndo(u)
	if err != nil {
		return err.Error()
	}
	at := kubeconfig.WrappedAt(e)
	if own, ok := issuer.ReadOwn(e.Args[:max(at-1, 0)]); !ok || own != (issuer.Signing{}) {
		return "it gives kguard arguments that kguard does not understand"
	}
	program, args := e.Args[at], slices.Clone(e.Args[at+1:])
	if why := notAWSCLI(program); why != "" {
		return why
	}
	s, why := issuer.ReadGetToken(args)
	if why != "" {
		return why
	}
	if why := eks.SignerOf(issuer.Read(e.Args[at:], kubeconfig.ExecEnv(e))).Obstacle(); why != "" {
		return why
	}

	if !kept.describes(e) {
		kept = newUndo(d, name, program)
	}
	kept.Args, kept.Guard = args, kguard
	d.ReplaceArgs(name, at-1, len(e.Args), s.Flags()...)
	kubeconfig.SetGuardExtension(d, name, kept)
	return ""
}

func notAWSCLI(program string) (why string) {
	switch base := filepath.Base(program); {
	case base == "aws" && token.MayBeWrapper(program):
		return "its aws is not known to be the AWS CLI itself, and may choose an identity by directory or environment"
	case slices.Contains(awsCLI, program):
		return ""
	case base == "aws":
		return "its aws is at a path of its own, and may be a wrapper"
	case base == "aws-iam-authenticator":
		return "aws-iam-authenticator finds credentials and names role sessions in its own way"
	}
	return "it does not run aws eks get-token directly"
}

// unconvert gives a native user the AWS CLI back, and returns the program.
func unconvert(d *kubeconfig.Document, name string, kept undo) string {
	e := d.Config.AuthInfos[name].Exec
	now, _ := issuer.ReadOwn(e.Args)
	program, args := "aws", now.GetTokenArgs()
	if kept.describes(e) {
		program = cmp.Or(kept.Command, program)
		d.SetProvideClusterInfo(name, kept.ProvideClusterInfo)
	}
	// Once the flags have been edited, the arguments that were kept sign for something else.
	if then, why := issuer.ReadGetToken(kept.Args); why == "" && then == now {
		args = kept.Args
	}
	d.SetCommand(name, program)
	d.ReplaceArgs(name, 0, len(e.Args), args...)
	d.RemoveGuardExtension(name)
	return program
}
