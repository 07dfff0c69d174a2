package check

import "fmt"

// tokenCommands gives, for each data source of a token, the command that gets one when it is needed.
var tokenCommands = map[string]string{
	"aws_eks_cluster_auth": "aws eks get-token --cluster-name, with the name in %s",
	"google_client_config": "gke-gcloud-auth-plugin, and drop %s",
}

func staticToken(r *subject) (findings []Finding, notRun string) {
	for _, c := range r.connections {
		for _, source := range c.Provider.Sources(c.Path("token")...) {
			if command, ok := tokenCommands[source.Type]; ok && source.Data {
				findings = append(findings, Finding{
					Note:  true,
					at:    atSetting(c.Provider, c.Provider.Value(c.Path("token")...)),
					Cause: fmt.Sprintf("the token of %s comes from %s, so it bypasses the guard and expires in a saved plan", c.Provider.Address, source.Block),
					Error: "Unauthorized, once the token has expired",
					Fix:   "replace token with an exec block that runs kguard token -- " + fmt.Sprintf(command, source.Block),
				})
				break
			}
		}
	}
	return findings, ""
}
