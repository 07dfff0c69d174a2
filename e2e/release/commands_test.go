package release

import (
	"encoding/json"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/jsonpath"
)

// `credential FILE CONTEXT` runs that context's exec block as it stands, and leaves the reply in stdout.
func credential(ts *testscript.TestScript, negated bool, args []string) {
	config, err := clientcmd.LoadFromFile(ts.MkAbs(args[0]))
	ts.Check(err)
	block := config.AuthInfos[config.Contexts[args[1]].AuthInfo].Exec
	var line []string
	for _, variable := range block.Env {
		line = append(line, variable.Name+"="+variable.Value)
	}
	line = append(append(line, block.Command), block.Args...)
	if err := ts.Exec("env", line...); (err != nil) != negated {
		ts.Fatalf("%v ended with the error %v", line, err)
	}
}

// `field PATH VALUE...` checks what the JSON in stdout has at a path, which is written as for kubectl.
func field(ts *testscript.TestScript, negated bool, args []string) {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	path := jsonpath.New(args[0])
	ts.Check(path.Parse("{" + args[0] + "}"))
	var got strings.Builder
	ts.Check(path.Execute(&got, document))
	if (got.String() != strings.Join(args[1:], " ")) != negated {
		ts.Fatalf("%s is %s", args[0], &got)
	}
}
