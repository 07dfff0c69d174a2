package eks

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// Each case is a reason for reading the AWS files and choosing the source by hand.
// One that fails because the SDK has come to agree is code that can go.
func TestWhereTheSDKDiffers(t *testing.T) {
	const process = "credential_process = cat keys.json\n"
	for name, c := range map[string]struct{ config, profile, want string }{
		"a process beats keys in the config file": {"[profile p]\n" + process + "ANN", "p", "user/bob"},
		"SSO beats keys":                       {strings.Replace(ssoProfile, "profile p", "default", 1) + "good", "default", "Admin/cy"},
		"a role beats a process":               {roleProfile + "source_profile = default\n" + process, "p", "role/r/"},
		"the name of a role's session":         {roleProfile + "source_profile = default", "p", "/botocore-session-"},
		"the name of a web identity's session": {roleProfile + "web_identity_token_file = web", "p", "/botocore-session-"},
		"a quoted heading":                     {"[profile 'p q']\n" + process, "p q", "user/bob"},
		"DEFAULT":                              {"[profile p]\n[DEFAULT]\n" + process, "p", "user/bob"},
		"a value has no comment":               {"[profile p]\ncredential_process = cat 'a #1.json'", "p", "user/bob"},
		"a process has no shell":               {"[profile p]\ncredential_process = cat $keys.json", "p", "user/bob"},
		"an expiry without a colon":            {"[profile p]\ncredential_process = cat basic.json", "p", "user/bob"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSigningHome(t, "")
			ann, err := os.ReadFile(".aws/credentials")
			if err != nil {
				t.Fatal(err)
			}
			h.write(".aws/config", strings.Replace(c.config, "ANN", strings.TrimPrefix(string(ann), "[default]\n"), 1))
			h.write("basic.json", h.bobsJSON("2099-01-01T00:00:00+0000"))
			for _, file := range []string{"keys.json", "a #1.json", "$keys.json"} {
				h.write(file, h.bobsJSON("2099-01-01T00:00:00Z"))
			}
			h.signs(withProfile(c.profile), c.want)
			if got := sdkSigner(t, c.profile); strings.Contains(got, c.want) {
				t.Errorf("the SDK too signs as %s", got)
			}
		})
	}
}

func TestWhereTheSDKAgrees(t *testing.T) {
	newSigningHome(t, "").signs(withProfile("default"), "user/ann")
	if got := sdkSigner(t, "default"); !strings.Contains(got, "user/ann") {
		t.Errorf("the SDK signs as %q", got)
	}
}

// sdkSigner returns who the SDK's own chain signs as, or "" if it finds no one.
func sdkSigner(t *testing.T, profile string) string {
	// The SDK makes its clients for credentials before it has read AWS_ENDPOINT_URL.
	standIn := os.Getenv("AWS_ENDPOINT_URL")
	t.Setenv("AWS_ENDPOINT_URL_STS", standIn)
	t.Setenv("AWS_ENDPOINT_URL_SSO", standIn)
	confined := &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if "http://"+address != standIn {
			t.Errorf("the SDK would dial %s", address)
			return nil, net.ErrClosed
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}}
	cfg, err := config.LoadDefaultConfig(t.Context(), config.WithRegion("us-west-2"), config.WithHTTPClient(confined), config.WithSharedConfigProfile(profile),
		config.WithSharedConfigFiles([]string{".aws/config"}), config.WithSharedCredentialsFiles([]string{".aws/credentials"}))
	if err != nil {
		return ""
	}
	who, err := sts.NewFromConfig(cfg).GetCallerIdentity(t.Context(), &sts.GetCallerIdentityInput{})
	if err != nil {
		return ""
	}
	return *who.Arn
}

// The SDK's providers of roles take it for granted that a reply has keys.
func TestSignSurvivesAnEmptyReplyFromSTS(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer proxy.Close()
	for _, source := range []string{"source_profile = default", "web_identity_token_file = web"} {
		newSigningHome(t, roleProfile+source)
		got, err := withProfile("p", "AWS_ENDPOINT_URL="+proxy.URL).Sign(t.Context(), "dev")
		if got.Text != "" || !strings.Contains(fmt.Sprint(err), "answered without keys") {
			t.Errorf("%s: got %q, %v", source, got.Text, err)
		}
	}
}

func TestInputsAreDelegatedWhereAnotherProgramGivesTheKeys(t *testing.T) {
	newSigningHome(t, roleProfile+"source_profile = q\n[profile q]\ncredential_process = x\n[profile loop]\nsource_profile = loop")
	for variable, want := range map[string]bool{
		"AWS_PROFILE=default": false, "AWS_PROFILE=loop": false, "AWS_PROFILE=p": true, "AWS_CONFIG_FILE=secret": true,
		"AWS_CONTAINER_CREDENTIALS_FULL_URI=http://127.0.0.1:1": true,
	} {
		if got := (Signer{Env: append(os.Environ(), variable)}).Inputs().Delegated; got != want {
			t.Errorf("%s: got %t", variable, got)
		}
	}
}
