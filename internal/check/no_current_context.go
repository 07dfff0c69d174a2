package check

func noCurrentContext(r *subject) (findings []Finding, notRun string) {
	for _, c := range r.connections {
		if way := r.route(c); len(c.Users) > 0 && r.blocks[c.Users[0].Block] && way.HasNoTarget() && len(way.Kubeconfigs) > 0 {
			findings = append(findings, Finding{
				Note:  true,
				at:    atResource(c.Users[0]),
				Cause: "no context is current, so " + c.Address + " dials localhost and takes its releases for gone",
				Error: `none: a destroy says "Destroy complete", empties the state and leaves the releases running`,
				Fix:   "switch to their cluster before the next run, with kguard use or kubectl config use-context",
			})
		}
	}
	return findings, ""
}
