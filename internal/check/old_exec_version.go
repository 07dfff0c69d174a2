package check

const (
	v1alpha1 = "client.authentication.k8s.io/v1alpha1"
	v1beta1  = "client.authentication.k8s.io/v1beta1"
)

func oldExecVersion(r *subject) (findings []Finding, notRun string) {
	for _, c := range r.connections {
		if version := c.Value(c.Path("exec", "api_version")...); version.Text() == v1alpha1 {
			findings = append(findings, Finding{
				at:    atSetting(c.Provider, version),
				Cause: "the exec block of " + c.Address + " asks for v1alpha1, which today's clients and token commands do not speak",
				Error: `exec plugin: invalid apiVersion "` + v1alpha1 + `"`,
				Fix:   `set api_version = "` + v1beta1 + `"`,
			})
		}
	}
	return findings, ""
}
