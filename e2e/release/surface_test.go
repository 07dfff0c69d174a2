package release

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"kguard/internal/check"
	"kguard/internal/status"
	"kguard/internal/store"
)

const repository = "../.."

// surface lists, one to a line, all that this checkout offers and a later one must keep.
func surface(t *testing.T) []string {
	lines := slices.Concat(
		commands(t, "kguard"),
		reference(t),
		jsonFields("json status ", reflect.TypeFor[status.Report]()),
		jsonFields("json explain .refusals", reflect.TypeFor[[]store.Refusal]()),
		jsonFields("json check ", reflect.TypeFor[check.Report]()),
	)
	slices.Sort(lines)
	return slices.Compact(lines)
}

var (
	commandList = regexp.MustCompile(`(?m)^.*Commands.*:\n((?:  .*\n)+)`)
	flagRow     = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[a-z-]+)( \S)?`)
)

// commands follows the help down from a command.
func commands(t *testing.T, command string) []string {
	cmd := exec.Command("kguard", append(strings.Fields(command)[1:], "--help")...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	help, err := cmd.Output()
	must(t, err)
	lines := []string{"command " + command}
	_, flags, _ := strings.Cut(string(help), "\nFlags:\n")
	for _, row := range flagRow.FindAllStringSubmatch(flags, -1) {
		short, long := row[1], row[2]
		if row[3] != "" {
			long += " VALUE"
		}
		lines = append(lines, fmt.Sprintf("flag %s %s", command, long))
		if short != "" {
			lines = append(lines, fmt.Sprintf("flag %s %s for %s", command, short, long))
		}
	}
	for _, list := range commandList.FindAllStringSubmatch(string(help), -1) {
		for row := range strings.Lines(list[1]) {
			lines = append(lines, commands(t, command+" "+strings.Fields(row)[0])...)
		}
	}
	return lines
}

var (
	settingRow = regexp.MustCompile("(?m)^\\| `([a-z_]+)` \\| `(KGUARD_[A-Z_]+)` \\|")
	exitRow    = regexp.MustCompile("(?m)^\\| (\\d+) \\|(?: `([a-z-]+)` \\|)?")
)

// reference lists the settings and exit codes of the manual. TestSettings and
// the script exit_codes show that the program has them too.
func reference(t *testing.T) (lines []string) {
	page, err := os.ReadFile(filepath.Join(repository, "docs/reference.md"))
	must(t, err)
	for _, row := range settingRow.FindAllStringSubmatch(string(page), -1) {
		lines = append(lines, "setting "+row[1]+" "+row[2])
	}
	for _, row := range exitRow.FindAllStringSubmatch(string(page), -1) {
		lines = append(lines, strings.TrimSpace("exit "+row[1]+" "+row[2]))
	}
	return lines
}

// jsonFields lists the paths that a type's JSON can have, each with its kind of value.
func jsonFields(path string, of reflect.Type, within ...reflect.Type) []string {
	switch kind := of.Kind(); {
	case kind == reflect.String, of == reflect.TypeFor[time.Time](), of == reflect.TypeFor[[]byte]():
		return []string{path + " string"}
	case kind == reflect.Bool:
		return []string{path + " boolean"}
	case kind >= reflect.Int && kind <= reflect.Float64:
		return []string{path + " number"}
	case kind == reflect.Pointer:
		return jsonFields(path, of.Elem(), within...)
	case kind == reflect.Slice:
		return jsonFields(path+"[]", of.Elem(), within...)
	case kind != reflect.Struct, slices.Contains(within, of): // a cluster holds others
		return []string{path + " " + kind.String()}
	}
	var lines []string
	for f := range of.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous && name == "":
			lines = append(lines, jsonFields(path, f.Type, append(within, of)...)...)
		case f.IsExported() && name != "-":
			lines = append(lines, jsonFields(path+"."+name, f.Type, append(within, of)...)...)
		}
	}
	return lines
}
