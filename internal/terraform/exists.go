package terraform

import (
	"context"
	"slices"
	"strings"

	"kguard/internal/process"
)

// hasState reports whether a pull would find a state, and so create none.
// Most backends create a missing workspace on reading it, and kubernetes and gcs also the default one.
func (r *Root) hasState(ctx context.Context, binary string, options []string) (bool, error) {
	switch {
	case r.Backend == "local":
		return true, nil
	case r.Workspace != "default":
		return r.listsWorkspace(ctx, binary, options)
	case r.Backend == "kubernetes":
		// init has made the Secret, so a cluster without it is another cluster, and not a first use.
		err := r.findStateSecret(ctx)
		return err == nil, err
	}
	return true, nil
}

// listsWorkspace is of no use for the default workspace, which is always listed.
func (r *Root) listsWorkspace(ctx context.Context, binary string, options []string) (bool, error) {
	args := []string{"workspace", "list"}
	if r.IsTofu() { // Terraform's needs no variables, and takes none
		args = append(args, options...)
	}
	list, err := r.output(ctx, maxRecord, binary, args...)
	if err != nil {
		return false, err
	}
	return slices.Contains(strings.Fields(string(list)), r.Workspace), nil
}

// noKMSKey is not the name of a key. Cloud Storage refuses a write with it, and a read uses none.
const noKMSKey = "kguard-only-reads"

// withoutWrites returns the variables that keep the gcs backend from creating a default state,
// since Terraform cannot be asked whether there is one. The backend takes no KMS key beside a customer's own.
func (b backendRecord) withoutWrites(env process.Env) []string {
	if b.Type != "gcs" || b.setting("encryption_key") != "" || env.Get("GOOGLE_ENCRYPTION_KEY") != "" {
		return nil
	}
	return []string{"GOOGLE_KMS_ENCRYPTION_KEY=" + noKMSKey}
}
