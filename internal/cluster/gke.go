package cluster

import (
	"regexp"
	"strings"
	"sync"
)

const gatewayHost = "connectgateway.googleapis.com"

// membership is a cluster's place in a Google Cloud fleet, by which Connect Gateway finds it.
type membership struct {
	// A project has an ID and a number, of which a source may know only one.
	projectID, projectNumber string
	location, name           string
}

var membershipName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?://gkehub\.googleapis\.com/|/v1\w*/)?projects/([^/]+)/locations/([^/]+)/(?:gkeM|m)emberships/([^/]+)$`)
})

// FromMembership returns the address at Connect Gateway of a membership, given its resource name.
func FromMembership(name string) (Cluster, bool) {
	if !strings.Contains(name, "/memberships/") {
		return Cluster{}, false
	}
	m := membershipName().FindStringSubmatch(name)
	if m == nil {
		return Cluster{}, false
	}
	return Cluster{Server: "https://" + gatewayHost + "/v1/projects/" + m[1] + "/locations/" + m[2] + "/gkeMemberships/" + m[3]}, true
}

// AtGateway reports whether the server is Connect Gateway, in any region.
func (c Cluster) AtGateway() bool {
	return strings.Contains(c.Server, gatewayHost) && strings.HasSuffix("-"+c.Host(), "-"+gatewayHost)
}

// HasPublicCertificate reports whether the server is one of Google's own, which no cluster's CA signs for.
func (c Cluster) HasPublicCertificate() bool { return c.AtGateway() || c.HostCloud() == GKE }

func (c Cluster) membership() (m membership, ok bool) {
	if !c.AtGateway() {
		return m, false
	}
	parts := membershipName().FindStringSubmatch(path(c.URL()))
	if parts == nil {
		return m, false
	}
	m = membership{projectID: parts[1], location: parts[2], name: parts[3]}
	if strings.Trim(parts[1], "0123456789") == "" {
		m.projectID, m.projectNumber = "", parts[1]
		// gcloud puts the project's number in the URL, and its ID in the name of the context.
		if words := strings.Split(c.Alias, "_"); len(words) >= 4 && words[0] == "connectgateway" {
			m.projectID = words[1]
		}
	}
	return m, true
}

func (m membership) is(other membership) bool {
	return m.location == other.location && m.name == other.name && agree(m.projectNumber, other.projectNumber) &&
		(m.projectNumber != "" && other.projectNumber != "" || agree(m.projectID, other.projectID))
}
