package eks

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"kguard/e2e/sample"
)

// Left to itself, the SDK would sign as someone else in each case, or as no one.
func TestWhereTheSDKDiffersFromTheCLI(t *testing.T) {
	const process, refused = "credential_process = cat keys.json\n", ""
	for name, c := range map[string]struct{ config, profile, want string }{
		"a process beats keys in the config file": {"[profile p]\n" + process + "ANN", "p", "user/bob"},
		"SSO beats keys":                       {strings.Replace(ssoProfile, "profile p", "default", 1) + "good", "default", "Admin/cy"},
		"the name of a role's session":         {roleProfile + "source_profile = default", "p", "/botocore-session-"},
		"the name of a web identity's session": {roleProfile + "web_identity_token_file = web", "p", "/botocore-session-"},
		"DEFAULT":                              {"[profile p]\n[DEFAULT]\n" + process, "p", "user/bob"},
		"a value has no comment":               {"[profile p]\ncredential_process = cat 'a #1.json'", "p", "user/bob"},
		"a process has no shell":               {"[profile p]\ncredential_process = cat $keys.json", "p", "user/bob"},
		"nor has a source's":                   {roleProfile + "source_profile = q\n[profile q]\ncredential_process = cat $keys.json", "p", "role/r/"},
		"a role beats a process":               {roleProfile + "source_profile = default\n" + process, "p", refused},
		"a role with no source":                {roleProfile + "ANN", "p", refused},
		"a source's keys beat its role":        {roleProfile + "source_profile = default\n[default]\nrole_arn = arn:aws:iam::1:role/other", "p", refused},
		"a source's SSO beats its keys":        {roleProfile + "source_profile = default\n" + strings.Replace(ssoProfile, "profile p", "default", 1) + "good", "p", refused},
		"a quoted heading":                     {"[profile q]\nANN[profile 'default']\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = q", "default", refused},
		"a role under DEFAULT":                 {"[default]\n[DEFAULT]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = default", "default", refused},
	} {
		t.Run(name, func(t *testing.T) {
			h := newSigningHome(t, "")
			ann := strings.TrimPrefix(string(sample.Must(os.ReadFile(".aws/credentials"))), "[default]\n")
			h.write(".aws/config", strings.Replace(c.config, "ANN", ann, 1))
			for _, file := range []string{"a #1.json", "$keys.json"} {
				h.write(file, h.bobsJSON("2099-01-01T00:00:00Z"))
			}
			as := withProfile(c.profile)
			if why := as.Obstacle(); (why != "") != (c.want == refused) {
				t.Errorf("the obstacle is %q", why)
			}
			if c.want != refused {
				h.signs(as, c.want)
			} else if got, err := as.Sign(t.Context(), "dev"); got.Text != "" || !errors.Is(err, ErrDiffers) || !strings.Contains(fmt.Sprint(err), ".aws/") {
				t.Errorf("got the token %q and the error %v", got.Text, err)
			}
		})
	}
}

func TestAnEntrysOwnVariablesCount(t *testing.T) {
	h := newSigningHome(t, roleProfile+"credential_source = Environment\n[profile q]\ncredential_process = cat keys.json")
	bob := []string{"AWS_ACCESS_KEY_ID=" + h.bob.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + h.bob.SecretAccessKey}
	t.Setenv("AWS_PROFILE", "default")
	h.signs(withProfile(""), "user/ann")
	h.signs(withProfile("", "AWS_PROFILE=q"), "user/bob")
	h.signs(withProfile("", bob...), "user/bob")
	h.signs(withProfile("default", bob...), "user/ann")
	role := h.signs(withProfile("p", bob...), "role/r/")
	if who := sample.Must(h.VerifyToken(role.Text, "dev")); !strings.HasSuffix(who.By, "user/bob") {
		t.Errorf("the role was assumed by %s", who.By)
	}
}

func TestARegionHasNoSayInTheDomain(t *testing.T) {
	newSigningHome(t, "")
	for _, region := range []string{"elsewhere.test/", "elsewhere.test#", "a@b", "us west"} {
		if why := (Signer{Region: region}).Obstacle(); !strings.Contains(why, "not an AWS region") {
			t.Errorf("%s: got %q", region, why)
		}
	}
}

func TestSignSurvivesAnEmptyReplyFromSTS(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer proxy.Close()
	for _, source := range []string{"source_profile = default", "web_identity_token_file = web"} {
		newSigningHome(t, roleProfile+source)
		got, err := withProfile("p", "AWS_ENDPOINT_URL="+proxy.URL).Sign(t.Context(), "dev")
		if got.Text != "" || err == nil {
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

func TestADifferenceNamesTheSettingAndNoValue(t *testing.T) {
	for setting, lines := range map[string]string{
		"external_id":        "source_profile = default\nexternal_id = hush #1",
		"mfa_serial":         "source_profile = default\nmfa_serial = hush #1",
		"duration_seconds":   "source_profile = default\nduration_seconds = 3600 #hush",
		"source_profile":     "source_profile = hush",
		"credential_process": "source_profile = default\ncredential_process = hush",
		"retry_mode":         "source_profile = default\nretry_mode = hush",
	} {
		newSigningHome(t, roleProfile+lines)
		got, err := withProfile("p").Sign(t.Context(), "dev")
		if said := fmt.Sprint(err); got.Text != "" || !errors.Is(err, ErrDiffers) || !strings.Contains(said, setting) || strings.Contains(said, "hush") {
			t.Errorf("%s: got %q, %v", setting, got.Text, err)
		}
	}
}
