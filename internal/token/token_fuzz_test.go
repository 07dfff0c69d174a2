package token

import (
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clientauthentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"kguard/internal/token/issuer"
)

// FuzzRead wants a name read as it was given or not at all, and the same behind a wrapper or a shell.
func FuzzRead(f *testing.F) {
	f.Add("dev", "my profile")
	f.Add("token", "$PROFILE")
	f.Add("token ", "my token")
	f.Fuzz(func(t *testing.T, name, profile string) {
		if strings.HasPrefix(name, "-") || strings.HasPrefix(profile, "-") {
			return
		}
		known := func(value string) string {
			if strings.ContainsAny(value, "$`;|&") {
				return ""
			}
			return value
		}
		aws := []string{"aws", "--profile", profile, "eks", "get-token", "--cluster-name", name}
		for i, argv := range [][]string{aws, append([]string{"aws-vault", "exec", "p", "--"}, aws...), {"sh", "-c", shellquote.Join(aws...)}} {
			c := issuer.Read(argv, nil)
			if c.Cluster != known(name) || c.Profile != known(profile) || c.Direct != (i == 0) || c.Native || !slices.Equal(c.Argv, argv) {
				t.Fatalf("read %+v", c)
			}
		}
	})
}

// FuzzParseReply wants the credential that client-go's decoder finds in a reply.
func FuzzParseReply(f *testing.F) {
	const version = "client.authentication.k8s.io/v1"
	f.Add([]byte(`{"kind":"ExecCredential","apiVersion":"` + version + `","status":{"token":"t","expirationTimestamp":"2030-01-01T00:00:00Z"}}`))
	f.Add([]byte("kind: ExecCredential\napiVersion: " + version + "\nstatus: {clientCertificateData: c, clientKeyData: k}\n"))
	f.Add([]byte("\ufeff" + `{"kind":"ExecCredential","apiVersion":"` + version + `","status":{"token":"t"}}` + "\r\n"))
	scheme := runtime.NewScheme()
	if err := clientauthentication.AddToScheme(scheme); err != nil {
		f.Fatal(err)
	}
	decoder := serializer.NewCodecFactory(scheme).UniversalDeserializer()
	f.Fuzz(func(t *testing.T, reply []byte) {
		got, err := ParseReply(reply, version)
		if err == nil && got.Token == "" && got.Key == "" {
			t.Fatal("an empty credential")
		}
		var theirs clientauthentication.ExecCredential
		if _, _, err := decoder.Decode(reply, nil, &theirs); err != nil || theirs.Status == nil || theirs.APIVersion != version {
			return
		}
		want := *theirs.Status
		if usable := want.ClientKeyData != "" && want.ClientCertificateData != "" ||
			want.Token != "" && want.ClientKeyData+want.ClientCertificateData == ""; !usable {
			return
		}
		same := got.Token == want.Token && got.Certificate == want.ClientCertificateData && got.Key == want.ClientKeyData
		if err != nil || !same || want.ExpirationTimestamp != nil && !got.End.Equal(want.ExpirationTimestamp.Time) {
			t.Fatalf("%+v, %v; want %+v", got, err, want)
		}
	})
}
