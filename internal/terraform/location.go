package terraform

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"kguard/internal/process"
)

// locationSettings are those that say where a backend keeps state. Credentials
// are not among them, since a root stays the same when they change. Stored keys depend on this list.
var locationSettings = []string{
	"address", "bucket", "container_name", "hostname", "key", "namespace", "organization", "path", "prefix",
	"schema_name", "secret_suffix", "storage_account_name", "workspace_dir", "workspace_key_prefix",
}

// furtherSettings say so too, and are no part of a FormerID.
var furtherSettings = []string{
	"config_context", "conn_str", "datacenter", "endpoint", "endpoints.s3", "host",
	"workspaces.name", "workspaces.prefix", "workspaces.project",
}

// BackendSettings returns the names of all the settings that say where a backend keeps state.
func BackendSettings() []string { return slices.Concat(locationSettings, furtherSettings) }

// locationVariables are those that a backend reads where it lacks a setting.
var locationVariables = []struct{ backend, setting, variable string }{
	{"cloud", "hostname", "TF_CLOUD_HOSTNAME"},
	{"cloud", "organization", "TF_CLOUD_ORGANIZATION"},
	{"cloud", "workspaces.project", "TF_CLOUD_PROJECT"},
	{"consul", "address", "CONSUL_HTTP_ADDR"},
	{"http", "address", "TF_HTTP_ADDRESS"},
	{"kubernetes", "namespace", "KUBE_NAMESPACE"},
	{"pg", "conn_str", "PG_CONN_STR"},
	{"pg", "conn_str", "PGDATABASE"},
	{"pg", "conn_str", "PGHOST"},
	{"pg", "conn_str", "PGPORT"},
	{"pg", "conn_str", "PGSERVICE"},
	{"pg", "schema_name", "PG_SCHEMA_NAME"},
}

// settingOf returns the setting that a variable stands in for, and any other name as it is.
func settingOf(name string) string {
	for _, v := range locationVariables {
		if v.variable == name {
			return v.setting
		}
	}
	return name
}

// A locator is one setting or variable of a backend's location.
type locator struct{ name, value string }

// location returns all that says where the backend keeps state, for a run with this environment.
func (b backendRecord) location(env process.Env) (locators []locator) {
	add := func(name, value string) {
		if value != "" {
			locators = append(locators, locator{name, withoutCredentials(name, value)})
		}
	}
	for _, name := range BackendSettings() {
		add(name, b.setting(name))
	}
	for _, v := range locationVariables {
		if v.backend == b.Type && b.setting(v.setting) == "" {
			add(v.variable, env.Get(v.variable))
		}
	}
	return locators
}

// withoutCredentials leaves of an address or a connection string what stays when a password changes.
func withoutCredentials(name, value string) string {
	if strings.EqualFold(strings.TrimPrefix(name, "PG_"), "conn_str") && !strings.Contains(value, "://") {
		return strings.Join(regexp.MustCompile(`\b(host|hostaddr|port|dbname|service)\s*=\s*\S+`).FindAllString(value, -1), " ")
	}
	address, err := url.Parse(value)
	if err != nil || address.Host == "" && address.Scheme == "" || address.User == nil && address.RawQuery == "" {
		return value
	}
	query, isSecret := address.Query(), regexp.MustCompile(`(?i)pass|secret|token|sig|cred|auth|(api|access).?key`)
	maps.DeleteFunc(query, func(name string, _ []string) bool { return isSecret.MatchString(name) })
	address.User, address.RawQuery = nil, query.Encode()
	return address.String()
}
