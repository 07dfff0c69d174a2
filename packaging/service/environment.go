package service

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kguard/internal/store/safefile"
	"kguard/packaging"
)

// carried lists the variables without which the daemon would see other files,
// settings or servers than the shell. Only what is named here is written down,
// so no key or token is. KGUARD_CLUSTER, KGUARD_TF_DIR and KGUARD_MODE speak for
// one shell, and are absent on purpose.
var carried = []struct {
	kind  kind
	names []string
}{
	{absoluteOnly, []string{"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"}},
	{searchPath, []string{"PATH"}},
	{fileList, []string{"KUBECONFIG", "SSL_CERT_DIR"}},
	{homeFileList, []string{"KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"}},
	{homeFile, []string{"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_LOGIN_CACHE_DIRECTORY", "AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}},
	{plain, []string{
		"KGUARD_DNS_SERVER", "KGUARD_FIRST_USE", "KGUARD_SWEEP_INTERVAL", "KGUARD_DAEMON_CREDENTIAL_PROCESS",
		"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION",
		"AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT",
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "AWS_EC2_METADATA_DISABLED",
		"NO_PROXY", "no_proxy",
	}},
	{address, []string{
		"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_EKS", "AWS_ENDPOINT_URL_STS",
		"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "KUBE_PROXY_URL",
	}},
	{secret, []string{"AWS_ACCESS_KEY_ID"}},
}

// A kind says how a value keeps its meaning away from the shell's directory.
type kind int

const (
	plain        kind = iota
	absoluteOnly      // ignored by its readers unless absolute
	searchPath        // Go runs no program from a relative entry
	fileList
	homeFileList // its readers expand ~/
	homeFile
	address // may hold a password
	secret  // never carried, but missed if set
)

// Environment returns the part of this process's environment that the daemon
// gets, and the names of the variables that it must do without for being secret.
func Environment() (variables []packaging.Variable, withheld []string, err error) {
	for _, group := range carried {
		for _, name := range group.names {
			value := os.Getenv(name)
			if value == "" {
				continue
			}
			// Not url.Parse: a proxy may lack a scheme, and a password its escapes.
			if group.kind == secret || group.kind == address && strings.ContainsAny(value, "@?") {
				withheld = append(withheld, name)
				continue
			}
			if value, err = group.kind.anchor(value); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", name, err)
			}
			if value != "" {
				variables = append(variables, packaging.Variable{Name: name, Value: value})
			}
		}
	}
	return variables, withheld, nil
}

func (k kind) anchor(value string) (string, error) {
	switch k {
	case absoluteOnly:
		if !filepath.IsAbs(value) {
			return "", nil
		}
	case homeFile:
		return filepath.Abs(safefile.ExpandHome(value))
	case searchPath, fileList, homeFileList:
		return k.anchorList(value)
	}
	return value, nil
}

func (k kind) anchorList(list string) (string, error) {
	const separator = string(filepath.ListSeparator)
	var paths []string
	for _, path := range filepath.SplitList(list) {
		if path == "" || k == searchPath && !filepath.IsAbs(path) {
			continue
		}
		if k == homeFileList {
			path = safefile.ExpandHome(path)
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		if strings.Contains(path, separator) {
			return "", fmt.Errorf("%s has a colon, which would split it in two", path)
		}
		paths = append(paths, path)
	}
	return strings.Join(paths, separator), nil
}
