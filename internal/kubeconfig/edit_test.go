package kubeconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kguard/e2e/sample"
	"kguard/internal/store/safefile"
)

func TestEditRefuses(t *testing.T) {
	for want, tc := range map[string]struct {
		text   string
		mode   fs.FileMode
		change func(*Document) error
	}{
		"read-only": {sample.HandKept, 0o444, wrapA},
		"config":    {"users: [s3cret", 0o600, chooseDev},
		"no thanks": {sample.HandKept, 0o600, func(d *Document) error { return errors.Join(wrapA(d), errors.New("no thanks")) }},
		"left as it was": {sample.HandKept, 0o600, func(d *Document) error {
			remove(d.body(KindUser, "b"), "token") // in the tree, but not in the model
			return wrapA(d)
		}},
	} {
		t.Run(want, func(t *testing.T) {
			path := sample.Save(t, tc.text, tc.mode)
			changed, err := Edit(path, tc.change)
			for _, err := range []error{err, Preview(path, tc.change)} {
				if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
					t.Errorf("got %v", err)
				}
			}
			if changed || sample.OnlyFile(t, path) != tc.text {
				t.Error("the file changed")
			}
		})
	}
}

func TestEditWithNothingToWrite(t *testing.T) {
	path := sample.Save(t, sample.NeighbourOnly, 0o444)
	sample.NoError(t, os.Chmod(filepath.Dir(path), 0o500))
	t.Cleanup(func() { sample.NoError(t, os.Chmod(filepath.Dir(path), 0o700)) })
	if sample.Must(Edit(path, wrapA)) || sample.OnlyFile(t, path) != sample.NeighbourOnly {
		t.Error("the file changed")
	}
}

func TestEditEmptyFiles(t *testing.T) {
	const want = "apiVersion: v1\nkind: Config\ncurrent-context: dev\n"
	dir := t.TempDir()
	path := filepath.Join(dir, ".kube", "config")
	sample.NoError(t, Preview(path, chooseDev))
	if sample.Must(Edit(path, wrapA)) || len(sample.Must(os.ReadDir(dir))) != 0 {
		t.Error("something was created with no change")
	}
	if !sample.Must(Edit(path, chooseDev)) || sample.OnlyFile(t, path) != want || sample.Must(os.Stat(path)).Mode() != 0o600 {
		t.Errorf("got %q", sample.OnlyFile(t, path))
	}

	link := filepath.Join(dir, "link")
	sample.NoError(t, errors.Join(os.Remove(path), os.Symlink(".kube/config", link)))
	if !sample.Must(Edit(link, chooseDev)) || sample.OnlyFile(t, path) != want {
		t.Error("the target of a dangling link was not created")
	}

	for _, text := range []string{"", "\n", "# mine\n", "---\n"} {
		path := sample.Save(t, text, 0o600)
		sample.Must(Edit(path, chooseDev))
		if got := sample.OnlyFile(t, path); !strings.Contains(got, text) || !strings.HasSuffix(got, "current-context: dev\n") {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestEditLetsAFileThatLooksCutSettle(t *testing.T) {
	for _, text := range []string{"", "clusters: []\n", "contexts: [{name: a, context: {user: a}}]\nusers:\n"} {
		path := sample.Save(t, text, 0o600)
		written := sample.Must(os.Stat(path)).ModTime()
		if !sample.Must(Edit(path, chooseDev)) || time.Since(written) < 100*time.Millisecond {
			t.Errorf("%q was replaced before its writer could go on", text)
		}
	}
}

// The writer reads, truncates and writes in two parts with no lock, as the AWS CLI does.
func TestEditLosesNothingOfAnInPlaceWriter(t *testing.T) {
	const writes = 150
	path := sample.Save(t, sample.NeighbourOnly, 0o600)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := range writes {
			config := sample.Must(clientcmd.LoadFromFile(path))
			config.AuthInfos[fmt.Sprint("u", i)] = &clientcmdapi.AuthInfo{Token: "t"}
			text := string(sample.Must(clientcmd.Write(*config)))
			cut := strings.LastIndex(text, "- name:")
			f := sample.Must(os.OpenFile(path, os.O_RDWR|os.O_TRUNC, 0))
			sample.Must(f.WriteString(text[:cut]))
			time.Sleep(time.Duration(i%3) * time.Millisecond)
			sample.Must(f.WriteString(text[cut:]))
			_ = f.Close()
			time.Sleep(time.Duration(i%16) * time.Millisecond)
		}
	}()
	edits := 0
	for writing := true; writing; {
		select {
		case <-done:
			writing = false
		default:
		}
		changed, err := Edit(path, func(d *Document) error {
			d.SetCurrentContext(fmt.Sprint("c", edits))
			return nil
		})
		if changed {
			edits++
		} else if !errors.Is(err, safefile.ErrBusy) {
			t.Errorf("got %v", err)
		}
	}
	t.Logf("%d edits", edits)
	if got := sample.Must(clientcmd.Load([]byte(sample.OnlyFile(t, path)))); len(got.AuthInfos) != writes+1 || edits == 0 {
		t.Errorf("%d of %d users are left after %d edits", len(got.AuthInfos), writes+1, edits)
	}
}

func wrapA(d *Document) error {
	if d.Defines(KindUser, "a") {
		d.SetCommand("a", "wrapped")
	}
	return nil
}

func chooseDev(d *Document) error {
	d.SetCurrentContext("dev")
	return nil
}

func TestLastEntryLeavesEmptyList(t *testing.T) {
	d := sample.Must(NewDocument("config", []byte("users:\n- name: a\n")))
	if d.Take(KindUser, "a"); string(sample.Must(d.Render())) != "users: []\n" {
		t.Errorf("got %q", sample.Must(d.Render()))
	}
}

func TestUnwrapped(t *testing.T) {
	for _, tc := range []struct {
		line, want         string
		clusterInfo, guard bool
	}{
		{line: "aws eks get-token", want: "aws eks get-token"},
		{line: "aws-iam-authenticator token -i dev", want: "aws-iam-authenticator token -i dev", clusterInfo: true},
		{line: "/a/kguard token --server u -- aws -- x", want: "aws -- x", guard: true},
		{line: "/a/kg token -- aws", want: "aws", clusterInfo: true, guard: true},
		{line: "vault token -- x", want: "vault token -- x", clusterInfo: true},
		{line: "other token --cluster-name dev", want: "other token --cluster-name dev", clusterInfo: true},
		{line: "kguard token --cluster-name dev", want: "kguard token --cluster-name dev", guard: true},
		{line: "kguard status", want: "kguard status"},
	} {
		words := strings.Fields(tc.line)
		e := clientcmdapi.NewAuthInfo()
		e.Exec = &clientcmdapi.ExecConfig{Command: words[0], Args: words[1:], ProvideClusterInfo: tc.clusterInfo}
		e.Extensions[GuardExtension] = &runtime.Unknown{Raw: []byte(`{"guard":"/a/kg"}`)}
		if IsGuard(e) != tc.guard || !slices.Equal(Unwrapped(e), strings.Fields(tc.want)) {
			t.Errorf("%s: got %v, %q", tc.line, IsGuard(e), Unwrapped(e))
		}
	}
}

func TestClusters(t *testing.T) {
	paths := sample.ListOf(t, sample.Team, "clusters: [{name: a.eu-west-1.eksctl.io, cluster: {server: a, proxy-url: p, insecure-skip-tls-verify: true}}]")
	var got []string
	for _, c := range sample.Must(Load(paths)).Clusters() {
		got = append(got, fmt.Sprintf("%s %s %s %v %d", c.Cluster.Label(), c.Cluster.Server, c.ProxyURL, c.Insecure, len(c.Contexts)))
	}
	if want := []string{"a https://a p true 0", "on https://old http://proxy false 1", "prod https://old http://proxy false 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
