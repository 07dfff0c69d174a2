//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"kguard/e2e/sample"
)

func TestBindMountedKubeconfigIsEditedInPlace(t *testing.T) {
	for name, readOnly := range map[string]bool{"a writable directory": false, "a read-only directory": true} {
		t.Run(name, func(t *testing.T) {
			s := theLab.Scenario(t)
			mount := func(source, target, kind string, flags uintptr, options string) {
				sample.NoError(t, unix.Mount(source, target, kind, flags, options))
				t.Cleanup(func() { _ = unix.Unmount(target, unix.MNT_DETACH) })
			}
			dir, path, disk := s.Path(".kube"), s.Path(".kube/config"), s.Path("host")
			source := filepath.Join(disk, "config")
			read := func() []byte { return sample.Must(os.ReadFile(source)) }

			// The file fills its last page, so that it cannot grow on a full disk.
			original := sample.Must(os.ReadFile(path))
			original = fmt.Appendf(original, "#%s\n", strings.Repeat("-", os.Getpagesize()-(len(original)+2)%os.Getpagesize()))
			sample.NoError(t, os.Mkdir(disk, 0o700))
			mount("tmpfs", disk, "tmpfs", 0, "size=256k")
			sample.NoError(t, os.WriteFile(source, original, 0o600))
			if readOnly {
				mount("tmpfs", dir, "tmpfs", 0, "")
				sample.NoError(t, os.WriteFile(path, nil, 0o600))
				sample.NoError(t, unix.Mount("", dir, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
			}
			mount(source, path, "", unix.MS_BIND, "")

			filler := filepath.Join(disk, "filler")
			if os.WriteFile(filler, make([]byte, 256<<10), 0o600) == nil {
				t.Fatal("the disk is not full")
			}
			s.Run("kguard", "install").Fails().Says("no space left")
			if !bytes.Equal(read(), original) {
				t.Fatalf("a full disk left:\n%s", read())
			}
			sample.NoError(t, os.Remove(filler))

			s.Run("kguard", "install").Succeeds()
			guarded := read()
			if !s.Kubeconfig().Guarded() || bytes.Equal(guarded, original) {
				t.Fatalf("the host's file is not guarded:\n%s", guarded)
			}
			s.Run("kubectl", "--context", "dev", "get", "configmaps").Succeeds()

			// This is what a kill in the middle of the write leaves.
			var file unix.Stat_t
			sample.NoError(t, unix.Stat(path, &file))
			copies := fmt.Sprint(".local/state/kguard/recovery/", file.Ino)
			s.Write(copies+"/before", string(original))
			s.Write(copies+"/after", string(guarded))
			cut := bytes.LastIndex(guarded, []byte("kguard"))
			sample.NoError(t, os.WriteFile(source, append(guarded[:cut:cut], original[cut:]...), 0))
			s.Run("kguard", "status")
			if !bytes.Equal(read(), original) {
				t.Fatalf("it was recovered as:\n%s", read())
			}

			// The host's writes make no event in the directory that the daemon watches.
			s.Run("kguard", "install").Succeeds()
			daemon := s.Daemon()
			sample.NoError(t, os.WriteFile(source, original, 0))
			daemon.AwaitGuarded()
			daemon.Stop()

			s.Run("kguard", "uninstall").Succeeds()
			s.Kubeconfig().HasOnly(s.Dev, s.Prod)
			if left := sample.Must(filepath.Glob(s.Path(filepath.Dir(copies) + "/*"))); len(left) > 0 || bytes.Contains(read(), []byte("kguard")) {
				t.Errorf("uninstall left %v, and:\n%s", left, read())
			}
		})
	}
}
