//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"
)

func TestPullWithTheBackendsOwnCredentialsCreatesNoState(t *testing.T) {
	s := theLab.Scenario(t)
	endpoint, _, _ := strings.Cut(s.Dev.Literal(), "exec {")
	token := s.Run("aws", "eks", "get-token", "--cluster-name", "dev").Succeeds().Output()
	root := s.Root("addons", currentContext, note).WithBackend(fmt.Sprintf(`
terraform {
  backend "kubernetes" {
    config_path   = "~/.kube/config"
    namespace     = %q
    secret_suffix = "addons"
    token         = %q
    %s
  }
}`, s.Namespace(), regexp.MustCompile(`k8s-aws-v1\.[^"]+`).FindString(token), endpoint))

	// The backend names dev, whatever is current.
	s.Use(s.Prod)
	root.Run("kguard", "status", "--pull").Omits("cannot read")
	s.Prod.IsEmpty()

	s.Run("kubectl", "--context", "dev", "delete", "secret", "tfstate-default-addons").Succeeds()
	root.Run("kguard", "status", "--pull").Says("does not hold the state")
	s.Dev.IsEmpty()
}

// gcsBucket is as much of Cloud Storage as the backend uses. It refuses a write whose KMS key is not the name of one.
type gcsBucket struct {
	sync.Mutex
	objects map[string]string
}

func (b *gcsBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.Lock()
	defer b.Unlock()
	name, key := path.Base(r.URL.Path), r.URL.Query().Get("kmsKeyName")
	content, exists := b.objects[name]
	switch {
	case r.Method == http.MethodPost && key != "" && !strings.HasPrefix(key, "projects/"):
		http.Error(w, "malformed Cloud KMS crypto key", http.StatusBadRequest)
	case r.Method == http.MethodPost:
		body, _ := io.ReadAll(r.Body)
		name = r.URL.Query().Get("name")
		b.objects[name] = regexp.MustCompile(`(?s)\{\n.*\n\}`).FindString(string(body))
		fmt.Fprintf(w, `{"name":%q,"generation":"1"}`, name)
	case r.Method == http.MethodDelete:
		delete(b.objects, name)
	case name == "o":
		fmt.Fprint(w, "{}")
	case !exists:
		http.NotFound(w, r)
	case strings.Contains(r.URL.Path, "/o/") && r.URL.Query().Get("alt") != "media":
		fmt.Fprintf(w, `{"name":%q,"generation":"1"}`, name)
	default:
		fmt.Fprint(w, content)
	}
}

// take empties the bucket, and returns how many objects it had.
func (b *gcsBucket) take() int {
	b.Lock()
	defer b.Unlock()
	defer clear(b.objects)
	return len(b.objects)
}

func TestPullFromGCSCreatesNoState(t *testing.T) {
	s := theLab.Scenario(t)
	bucket := &gcsBucket{objects: map[string]string{}}
	server := httptest.NewServer(bucket)
	defer server.Close()
	s.Use(s.Dev)
	root := s.Root("addons", currentContext, note).WithBackend(fmt.Sprintf(`
terraform {
  backend "gcs" {
    bucket                  = "states"
    access_token            = "stand-in"
    storage_custom_endpoint = "%s/storage/v1/"
  }
}`, server.URL))
	root.Run("kguard", "status", "--pull").Omits("cannot read")

	bucket.take()
	root.Run("kguard", "status", "--pull").Says("cannot read")
	if left := bucket.take(); left != 0 {
		t.Errorf("kguard left %d objects", left)
	}

	root.Terraform("state", "pull").Succeeds()
	if left := bucket.take(); left != 1 {
		t.Errorf("a bare pull left %d objects, and not the state", left)
	}
}
