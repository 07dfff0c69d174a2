package world

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// PlanLog is a file in $WORK with a line for every plan that kguard has had made.
const PlanLog = "plans"

// objectPath is that of the ConfigMap which every cluster has.
const objectPath = "/api/v1/namespaces/default/configmaps/app"

// planMain is a plan of kguard's own. It changes nothing, and its refresh looks for the ConfigMap of `state object:ID`
// through the context $REACHES, or else $KUBE_CTX or the current one; with REACHES=-, it finds all as stored.
// $REFRESHED names a state that stands for the result instead. With $PLAN_ERROR it fails.
func planMain() {
	logLine(PlanLog, strings.Join(os.Args[1:], " "))
	if said := os.Getenv("PLAN_ERROR"); said != "" {
		ExitOn(errors.New(said))
	}
	stored := storedState()
	prior, err := os.ReadFile(os.Getenv("REFRESHED"))
	if err != nil {
		prior = refresh(stored)
	}
	var saved bytes.Buffer
	archive := zip.NewWriter(&saved)
	for name, content := range map[string][]byte{"tfplan": noChanges(), "tfstate": prior, "tfstate-prev": stored} {
		entry, err := archive.Create(name)
		ExitOn(err)
		_, err = entry.Write(content)
		ExitOn(err)
	}
	ExitOn(archive.Close())
	ExitOn(os.WriteFile(optionValue("-out="), saved.Bytes(), 0o600))
}

// noChanges is a plan's message in format 3, which lists its target with nothing to do.
func noChanges() []byte {
	field := func(number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
	}
	const version, change, address, body, value = "\x08\x03", 3, 13, 9, 2
	if target := optionValue("-target="); target != "" {
		return append([]byte(version), field(change, append(field(address, []byte(target)), field(body, field(value, nil))...))...)
	}
	return []byte(version)
}

func optionValue(prefix string) string {
	if i := slices.IndexFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, prefix) }); i >= 0 {
		return strings.TrimPrefix(os.Args[i], prefix)
	}
	return ""
}

func storedState() []byte {
	selected, _ := os.ReadFile(".terraform/environment") // there seldom is one
	workspace := cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
	local := "terraform.tfstate"
	if workspace != "default" {
		local = filepath.Join("terraform.tfstate.d", workspace, local)
	}
	for _, path := range []string{filepath.Join("bucket", workspace), local} {
		if state, err := os.ReadFile(path); err == nil {
			return state
		}
	}
	return []byte(`{"version":4,"resources":[]}`)
}

func refresh(stored []byte) []byte {
	var state struct {
		Version   int               `json:"version"`
		Resources []json.RawMessage `json:"resources"`
	}
	ExitOn(json.Unmarshal(stored, &state))
	context := cmp.Or(os.Getenv("REACHES"), os.Getenv("KUBE_CTX"))
	for i, resource := range state.Resources {
		_, rest, isObject := strings.Cut(string(resource), `"uid":"uid-on-`)
		if !isObject || context == "-" {
			continue
		}
		provider := exec.Command("terraform-provider-kubernetes", "--refresh", "--context", context)
		said, err := provider.Output()
		uid, found := strings.CutPrefix(string(said), "uid ")
		if err != nil || !found {
			ExitOn(fmt.Errorf("refreshing: %s", said))
		}
		was, _, _ := strings.Cut(rest, `"`)
		state.Resources[i] = bytes.Replace(resource, []byte("uid-on-"+was), []byte(uid), 1)
		if uid == "" {
			state.Resources[i] = []byte(`{"mode":"managed","type":"terraform_data","name":"gone","instances":[]}`)
		}
	}
	refreshed, err := json.Marshal(state)
	ExitOn(err)
	return refreshed
}

// refreshMain is the provider of that plan. It prints the UID that it finds.
func refreshMain() {
	var object struct{ Metadata struct{ UID string } }
	response, err := send(http.MethodGet, objectPath, "refresh")
	if err == nil && response.StatusCode == http.StatusOK {
		err = errors.Join(json.NewDecoder(response.Body).Decode(&object), response.Body.Close())
	} else if err == nil && response.StatusCode != http.StatusNotFound {
		err = errors.New(response.Status)
	}
	if err != nil {
		fmt.Print(err)
		return
	}
	fmt.Print("uid " + object.Metadata.UID)
}
