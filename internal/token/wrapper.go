package token

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"kguard/internal/store/safefile"
	"kguard/internal/token/issuer"
)

// MayBeWrapper reports whether a program is installed and is not known to be the real
// signer. Such a one, a version manager's shim included, can choose an identity by
// its directory or by any variable.
func MayBeWrapper(program string) bool {
	path, err := exec.LookPath(program)
	return !errors.Is(err, exec.ErrNotFound) && !errors.Is(err, fs.ErrNotExist) && !isKnownSigner(path)
}

// runsKnownSigner reports whether the command signs for an EKS cluster by AWS's own settings alone.
func runsKnownSigner(c issuer.Command) bool {
	return c.Direct && c.Cluster != "" && (c.Native || !MayBeWrapper(c.Argv[0]))
}

// isKnownSigner recognises the AWS CLI and aws-iam-authenticator as their installers
// leave them. It runs nothing, and a mistake must fall on the side of no.
func isKnownSigner(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	if filepath.Base(path) == "aws-iam-authenticator" {
		built, err := buildinfo.ReadFile(target)
		return err == nil && strings.HasPrefix(built.Path, "sigs.k8s.io/aws-iam-authenticator/")
	}
	if isPackagedCLI(path, target) {
		return true
	}
	f, _, err := safefile.Open(target)
	if err != nil {
		return false
	}
	defer f.Close()
	const longest = 4096 // several times any entry script
	start, err := io.ReadAll(io.LimitReader(f, longest))
	if err != nil {
		return false
	}
	if bytes.HasPrefix(start, []byte("#!")) {
		return len(start) < longest && isEntryScript(string(start))
	}
	// AWS's own bundle is a binary with the CLI's data beside it.
	_, err = os.Stat(filepath.Join(filepath.Dir(target), "awscli", "data"))
	return err == nil && filepath.Base(target) == "aws"
}

// isPackagedCLI knows the launchers of snap and Nix by their places, which only those tools write to.
func isPackagedCLI(path, target string) bool {
	if path == "/snap/bin/aws" {
		return target == "/usr/bin/snap"
	}
	nix := func(pattern string) bool {
		matches, _ := filepath.Match("/nix/store/"+strings.Repeat("?", 32)+pattern, target) // the patterns are sound
		return matches
	}
	return nix("-awscli-[0-9]*/bin/aws") || nix("-awscli2-[0-9]*/bin/aws")
}

// entryLines are the statements of the CLI's own bin/aws, and of the script that an installer makes for an entry point.
var entryLines = []string{
	"import os", "import re", "import sys", "import awscli.clidriver", "from awscli.clidriver import main",
	"if os.environ.get('LC_CTYPE', '') == 'UTF-8':", "os.environ['LC_CTYPE'] = 'en_US.UTF-8'",
	"def main():", "return awscli.clidriver.main()", "if __name__ == '__main__':", "sys.exit(main())",
	`sys.argv[0] = re.sub(r'(-script\.pyw|\.exe)?$', '', sys.argv[0])`, "sys.argv[0] = sys.argv[0].removesuffix('.exe')",
}

// shellHeader is how installers start Python where its path is long.
var shellHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#!/bin/sh\n'''exec' ['"]?/[^\n'"$;]*/python[\d.]*['"]? "\$0" "\$@"(?:\n' | #)'''\n`)
})

// pythonHeader returns the start of a script that names its interpreter in full, since one found on PATH may be a shim.
// The usual form is read without a pattern, which would take longer to compile than the token takes to find.
func pythonHeader(script string) string {
	if strings.HasPrefix(script, "#!/bin/sh\n") {
		return shellHeader().FindString(script)
	}
	line, _, whole := strings.Cut(script, "\n")
	words := strings.Fields(strings.TrimPrefix(line, "#!"))
	if !whole || len(words) == 0 || len(words) > 2 || len(words) == 2 && words[1][0] != '-' ||
		!filepath.IsAbs(words[0]) || strings.TrimRight(filepath.Base(words[0]), "0123456789.") != "python" {
		return ""
	}
	return line + "\n"
}

// isEntryScript reports whether a script starts the AWS CLI and does nothing else.
func isEntryScript(script string) bool {
	header := pythonHeader(script)
	for line := range strings.Lines(script[len(header):]) {
		line = strings.ReplaceAll(strings.TrimSpace(line), `"`, "'")
		if line != "" && line[0] != '#' && !slices.Contains(entryLines, line) {
			return false
		}
	}
	return header != "" && strings.Contains(script, "awscli.clidriver")
}
