package terraform

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kguard/internal/route"
)

// objectsPerProvider leaves room for a few to have been deleted by hand.
const objectsPerProvider = 5

func isObject(i instance) bool { return !i.data && route.Reaches(i.kind) }

// samples has a few objects for each provider configuration, the most telling first.
type samples map[string][]route.Object

// telling ranks objects by what their presence and absence show.
func telling(o route.Object) int {
	switch {
	case o.Fleeting:
		return 1
	case !o.HasIdentity():
		return 2
	case !o.CanBeAsked():
		return 3
	}
	return mostTelling
}

const mostTelling = 4

func (s samples) offer(i instance) {
	kept := s[i.provider]
	if len(kept) == objectsPerProvider && (telling(kept[len(kept)-1]) == mostTelling || i.kind == manifest && telling(kept[len(kept)-1]) > 1) {
		return // it could not do better, and is not worth decoding
	}
	kept = append(kept, readObject(i))
	slices.SortStableFunc(kept, func(a, b route.Object) int { return telling(b) - telling(a) })
	s[i.provider] = kept[:min(len(kept), objectsPerProvider)]
}

func (s samples) objects() (all []route.Object) {
	for _, provider := range slices.Sorted(maps.Keys(s)) {
		all = append(all, s[provider]...)
	}
	return all
}

const manifest = "kubernetes_manifest"

// apiGroups lists the kubernetes provider's types that last, by API group.
var apiGroups = map[string][]string{
	"/api/v1": {
		"config_map", "default_service_account", "endpoints", "limit_range", "namespace", "persistent_volume",
		"persistent_volume_claim", "replication_controller", "resource_quota", "secret", "service", "service_account",
	},
	"/apis/admissionregistration.k8s.io/v1": {"mutating_webhook_configuration", "validating_webhook_configuration"},
	"/apis/apiregistration.k8s.io/v1":       {"api_service"},
	"/apis/apps/v1":                         {"daemon_set", "daemonset", "deployment", "stateful_set"},
	"/apis/autoscaling/v1":                  {"horizontal_pod_autoscaler"},
	"/apis/batch/v1":                        {"cron_job"},
	"/apis/networking.k8s.io/v1":            {"ingress", "ingress_class", "network_policy"},
	"/apis/node.k8s.io/v1":                  {"runtime_class"},
	"/apis/policy/v1":                       {"pod_disruption_budget"},
	"/apis/rbac.authorization.k8s.io/v1":    {"cluster_role", "cluster_role_binding", "role", "role_binding"},
	"/apis/scheduling.k8s.io/v1":            {"priority_class"},
	"/apis/storage.k8s.io/v1":               {"csi_driver", "storage_class"},
}

func readObject(i instance) route.Object {
	o := identityOf(i.kind, i.key, i.attributes())
	o.Provider, o.Address = i.provider, i.address()
	return o
}

var typeAffixes = regexp.MustCompile(`^kubernetes_|_v\d(beta\d)?$`)

func identityOf(kind, key string, a attributes) route.Object {
	switch kind {
	case "helm_release":
		first, _ := strconv.ParseInt(cmp.Or(a["metadata.first_deployed"], a["metadata.0.first_deployed"]), 10, 64)
		return route.Object{Namespace: cmp.Or(a["namespace"], "default"), Release: a["name"], FirstDeployed: first}
	case "kustomization_resource":
		key = strings.Trim(key, `"`)
		fleeting := strings.HasPrefix(key, "batch/Job/") || strings.HasPrefix(key, "_/Pod/")
		return route.Object{Path: kustomizedPath(key), UID: a["id"], Fleeting: fleeting}
	case "kubectl_manifest":
		return route.Object{Path: manifestPath(a["id"]), UID: a["uid"]}
	}
	kind = typeAffixes.ReplaceAllString(kind, "")
	o := route.Object{UID: a["metadata.0.uid"], Fleeting: slices.Contains([]string{"pod", "job", "certificate_signing_request", "token_request"}, kind)}
	for path, kinds := range apiGroups {
		if !slices.Contains(kinds, kind) {
			continue
		}
		if namespace := a["metadata.0.namespace"]; namespace != "" {
			path += "/namespaces/" + url.PathEscape(namespace)
		}
		o.Path = path + "/" + plural(kind) + "/" + url.PathEscape(a["metadata.0.name"])
	}
	return o
}

// kustomizedPath reads the key that the kustomization provider gives each object: group/Kind/namespace/name,
// with _ for none. The manifest would say the same, but can be huge and hold secrets.
func kustomizedPath(key string) string {
	parts := strings.Split(key, "/")
	if len(parts) != 4 {
		return ""
	}
	group, resource, namespace, name := parts[0], plural(strings.ToLower(parts[1])), parts[2], parts[3]
	for path, kinds := range apiGroups {
		inGroup := path == "/apis/"+group+"/v1" || path == "/api/v1" && group == "_"
		if !inGroup || !slices.ContainsFunc(kinds, func(kind string) bool { return plural(kind) == resource }) {
			continue
		}
		if namespace != "_" {
			path += "/namespaces/" + url.PathEscape(namespace)
		}
		return path + "/" + resource + "/" + url.PathEscape(name)
	}
	return ""
}

// manifestPath mends the id of a kubectl_manifest, whose provider makes any plural by adding s or es.
func manifestPath(id string) string {
	if !strings.HasPrefix(id, "/api") {
		return ""
	}
	id = regexp.MustCompile(`([^aeiou/])ys(/[^/]+)$`).ReplaceAllString(id, "${1}ies$2")
	return strings.Replace(id, "/endpointses/", "/endpoints/", 1)
}

func plural(kind string) string {
	name := strings.ReplaceAll(strings.TrimPrefix(kind, "default_"), "_", "")
	switch {
	case strings.HasSuffix(name, "ss"):
		return name + "es"
	case strings.HasSuffix(name, "y"):
		return strings.TrimSuffix(name, "y") + "ies"
	}
	return strings.TrimSuffix(name, "s") + "s"
}
