package check

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

func TestFormattedIsWhatTerraformFmtMakes(t *testing.T) {
	for _, code := range []string{
		"host = a.b\ncluster_ca_certificate = base64decode(a.c)\nexec {\napi_version = \"v\"\nargs = [\"a = b\", c]\n}\n",
		"provider \"helm\" {\nalias = \"a\"\nkubernetes = {\nhost = x\nexec = {\ncommand = \"k\"\n}\n}\n}\n\nprovider \"helm\" {\n}",
	} {
		if got, want := formatted(code), strings.TrimSpace(string(hclwrite.Format([]byte(code)))); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
