//go:build e2e

package e2e

import (
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"debug/macho"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"kguard/e2e/lab"
	"kguard/packaging"
)

var architectures = []string{"amd64", "arm64"}

// checkBinary asserts that path is a kguard for this platform that needs nothing installed.
func checkBinary(t *testing.T, path, system, arch string) {
	t.Helper()
	if mode := must(os.Stat(path)).Mode(); mode != 0o755 {
		t.Errorf("%s has mode %v", path, mode)
	}
	build := must(buildinfo.ReadFile(path)).String()
	for _, want := range []string{"kguard/cmd/kguard", "GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=0"} {
		if !strings.Contains(build, "\t"+want+"\n") {
			t.Errorf("%s was not built with %s", path, want)
		}
	}
	if system == "linux" {
		file := must(elf.Open(path))
		defer file.Close()
		if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
			t.Errorf("%s is linked dynamically", path)
		}
		return
	}
	// macOS has no static programs: the nearest is one that loads only the system's own libraries.
	file := must(macho.Open(path))
	defer file.Close()
	for _, library := range must(file.ImportedLibraries()) {
		if !strings.HasPrefix(library, "/usr/lib/") && !strings.HasPrefix(library, "/System/Library/") {
			t.Errorf("%s needs %s", path, library)
		}
	}
}

// checkFiles asserts that each file under dir has its text.
func checkFiles(t *testing.T, dir string, texts map[string]string) {
	t.Helper()
	for name, want := range texts {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%s in %s lacks %q (%v)", name, dir, want, err)
		}
	}
}

const (
	inManPage = ".TH KGUARD 1"
	inBash    = "-F __start_kguard kguard"
	inZsh     = "#compdef kguard"
	inFish    = "complete -c kguard"
	inDocs    = "## Getting back without kguard"
)

func TestPackageArchives(t *testing.T) {
	s := theLab.Scenario(t)
	formula := string(must(os.ReadFile(checkout("dist/homebrew/kguard.rb"))))
	for _, system := range []string{"linux", "darwin"} {
		for _, arch := range architectures {
			dir := system + "_" + arch
			archive := artifact(t, dir+".tar.gz")
			s.Run("tar", "--extract", "--same-permissions", "--one-top-level="+dir, "--file", archive).Succeeds()
			checkBinary(t, s.Path(dir+"/kguard"), system, arch)
			checkFiles(t, s.Path(dir), map[string]string{
				"kguard.1": inManPage, "README.md": "# kguard", "docs/install.md": inDocs,
				"completions/kguard.bash": inBash, "completions/kguard.zsh": inZsh, "completions/kguard.fish": inFish,
			})
			entry := fmt.Sprintf("url \"REPLACE_WITH_DOWNLOAD_URL/%s\"\n      sha256 \"%x\"", filepath.Base(archive), sha256.Sum256(must(os.ReadFile(archive))))
			if !strings.Contains(formula, entry) {
				t.Errorf("the formula lacks %s", entry)
			}
		}
	}
	if !strings.Contains(formula, "service do\n    run [opt_bin/\"kguard\", \"daemon\"]") {
		t.Error("the formula has no service that runs the daemon")
	}
}

func TestPackageChecksums(t *testing.T) {
	s := theLab.Scenario(t)
	checked := s.Run("--chdir", checkout("dist"), "sha256sum", "--check", "--strict", "checksums.txt").Succeeds()
	for _, arch := range architectures {
		for _, form := range []string{"linux_%s.tar.gz", "darwin_%s.tar.gz", "linux_%s.deb", "linux_%s.rpm"} {
			checked.Says(filepath.Base(artifact(t, fmt.Sprintf(form, arch))) + ": OK")
		}
	}
}

func checkSystem(t *testing.T, root, arch, zshDir string) {
	t.Helper()
	checkBinary(t, root+"/usr/bin/kguard", "linux", arch)
	checkFiles(t, root+"/usr", map[string]string{
		"lib/systemd/user/kguard.service":             string(must(packaging.Daemon{Program: "/usr/bin/kguard"}.Unit())),
		"share/man/man1/kguard.1":                     inManPage,
		"share/doc/kguard/docs/install.md":            inDocs,
		"share/bash-completion/completions/kguard":    inBash,
		"share/zsh/" + zshDir + "/_kguard":            inZsh,
		"share/fish/vendor_completions.d/kguard.fish": inFish,
	})
}

func TestPackageDebContents(t *testing.T) {
	s := theLab.Scenario(t)
	for _, arch := range architectures {
		deb := artifact(t, "linux_"+arch+".deb")
		s.Run("dpkg-deb", "--field", deb).Succeeds().Says("Package: kguard").Says("Architecture: " + arch)
		s.Run("dpkg-deb", "--extract", deb, arch).Succeeds()
		checkSystem(t, s.Path(arch), arch, "vendor-completions")
	}
}

// rpm runs a package's scripts only inside its root, which here has no shell, so the script is run apart.
func TestPackageRPMContents(t *testing.T) {
	s := theLab.Scenario(t)
	for arch, rpmArch := range map[string]string{"amd64": "x86_64", "arm64": "aarch64"} {
		file := artifact(t, "linux_"+arch+".rpm")
		rpm := func(args ...string) *lab.Result {
			return s.Run(append([]string{"rpm", "--root", s.Path(arch), "--dbpath", "/db"}, args...)...).Succeeds()
		}
		rpm("--install", "--ignorearch", "--nodeps", file)
		rpm("--query", "kguard").Says("." + rpmArch)
		checkSystem(t, s.Path(arch), arch, "site-functions")

		s.Write("postun", rpm("--query", "--queryformat", "%{POSTUN}", "kguard").Output())
		s.Run("sh", "postun", "0").Succeeds().Says(removalMessage)
		s.Run("sh", "postun", "1").Succeeds().Omits(removalMessage)

		rpm("--erase", "--noscripts", "kguard")
		s.Run("find", arch+"/usr").Succeeds().Omits("kguard")
	}
}

func TestPackageManPageHasEveryCommandAndFlag(t *testing.T) {
	s := theLab.Scenario(t)
	s.Run("tar", "--extract", "--file", artifact(t, "linux_"+runtime.GOARCH+".tar.gz")).Succeeds()
	page := s.Run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "kguard.1").Succeeds().Omits("warning:")
	// A completion with a description is a command or a flag.
	offered := func(words ...string) (described [][2]string) {
		for line := range strings.Lines(s.Run(append([]string{"./kguard", "__complete"}, words...)...).Succeeds().Output()) {
			if name, about, ok := strings.Cut(line, "\t"); ok && name != "--help" {
				described = append(described, [2]string{name, about})
			}
		}
		return described
	}
	for _, command := range offered("") {
		page.Says("kguard " + command[0] + " kguard " + command[0])
		for _, flag := range offered(command[0], "--") {
			page.Says(flag[0]).Says(strings.ReplaceAll(flag[1], "`", ""))
		}
	}
	page.Says("kguard service install").Says("--dry-run show the changes and write nothing")
}
