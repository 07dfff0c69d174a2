package kubeconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"kguard/e2e/sample"
	"kguard/internal/store/safefile"
)

func TestLimitsAreNamedAndTheFileStays(t *testing.T) {
	bomb := "a0: &a0 x\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, tc := range []struct{ text, want string }{
		{strings.Repeat("#", int(maxFile)+1), "limit of 8 MiB"},
		{"x: [&a " + strings.Repeat("x", 1<<14) + strings.Repeat(", *a", 1<<10) + "]", "8 MiB once it is written out"},
		{bomb, "8 MiB once it is written out"},
		{"x: &x [*x]", "8 MiB once it is written out"},
	} {
		path := sample.Save(t, tc.text, 0o600)
		_, loadErr := Load([]string{path})
		_, editErr := Edit(path, chooseDev)
		for _, err := range []error{loadErr, editErr} {
			if err == nil || !strings.Contains(err.Error(), tc.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("%.20q: want %q, got %v", tc.text, tc.want, err)
			}
		}
		if sample.OnlyFile(t, path) != tc.text {
			t.Errorf("%.20q changed", tc.text)
		}
	}
	if path := sample.Save(t, "x: [&a "+strings.Repeat("x", 1<<10)+strings.Repeat(", *a", 100)+"]", 0o600); !sample.Must(Edit(path, chooseDev)) {
		t.Error("a file within the limits was not edited")
	}
}

func TestDevicesAndPipesEnd(t *testing.T) {
	_, loadErr := Load([]string{"/dev/zero"})
	for _, err := range []error{loadErr, Preview("/dev/zero", chooseDev)} {
		if err == nil || !strings.Contains(err.Error(), "/dev/zero is past kguard's limit") {
			t.Errorf("got %v", err)
		}
	}
	path := sample.Save(t, "clusters: [{name: c, cluster: {server: s, certificate-authority: /dev/zero}}]", 0o600)
	if c := sample.Must(Load([]string{path})).Clusters()[0].Cluster; c.Server != "https://s" || c.CA != nil {
		t.Errorf("with an endless CA: %s and %d bytes", c.Server, len(c.CA))
	}

	fifo := filepath.Join(t.TempDir(), "config")
	sample.NoError(t, syscall.Mkfifo(fifo, 0o600))
	written := make(chan error)
	go func() { written <- os.WriteFile(fifo, []byte("current-context: dev"), 0) }()
	if got := sample.Must(Load([]string{fifo})).CurrentContext(); got != "dev" {
		t.Errorf("from a pipe: %q", got)
	}
	sample.NoError(t, <-written)

	silent := sample.Must(os.OpenFile(fifo, os.O_RDWR, 0))
	defer silent.Close()
	if _, err := safefile.ReadAny(fifo, maxFile, time.Millisecond); err == nil || !strings.Contains(err.Error(), fifo+" did not end within the limit") {
		t.Errorf("got %v", err)
	}
}
