// Demo shows the kguard binary that it is given at work against stand-ins, in
// a temporary home directory. It fails if a step does not go as it is told.
package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(os.Args[0]), err)
		os.Exit(1)
	}
}

func run() error {
	// The demo links to itself under these names, so that each is a process of its own.
	switch filepath.Base(os.Args[0]) {
	case "aws":
		return getToken(os.Args[1:])
	case "terraform":
		if os.Args[1] == "plan" {
			return errors.New("this stand-in makes no plans")
		}
		return apply()
	case provider:
		return send(http.MethodPut, "kubernetes_config_map_v1.aws_auth: written")
	case "kubectl":
		return send(http.MethodGet, "configmap/aws-auth")
	}
	if len(os.Args) != 2 {
		return errors.New("give the path of a kguard binary, or run make demo")
	}
	s, err := newStage(os.Args[1])
	if err != nil {
		return err
	}
	defer s.close()
	return tell(s)
}
