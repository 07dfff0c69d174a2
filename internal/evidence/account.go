package evidence

import (
	"errors"

	"kguard/internal/route"
	"kguard/internal/verdict"
)

// account finds out which account an aws provider signs in to. region is where to ask.
func (e *Evidence) account(way route.Route, region string) (in verdict.SignedIn) {
	root, signIn := e.read().root, way.SignIn
	switch {
	case signIn.Unsure != "":
		in.Err = errors.New("its " + signIn.Unsure + " cannot be followed")
	case root.RunsRemotely():
		in.Err = errors.New("its runs may be remote")
	case !signIn.Profile.Set && root.Run == nil && root.InUnit():
		in.Err = errors.New("it may get a role from Terragrunt")
	default:
		in.Account, in.Err = e.network.quiet.ProviderAccount(e.ctx, signIn.Profile.Text(), region, root.Run != nil) // check writes nothing
	}
	if in.Account == "" {
		e.plans.witnesses = append(e.plans.witnesses, signIn.Witnesses...)
	}
	return in
}
