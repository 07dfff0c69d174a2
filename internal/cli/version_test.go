package cli

import (
	"runtime/debug"
	"testing"
)

func TestDescribeBuild(t *testing.T) {
	checkout := func(modified string) []debug.BuildSetting {
		return []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: modified}}
	}
	for _, c := range []struct {
		version, commit, module string
		settings                []debug.BuildSetting
		want                    string
	}{
		{"1.2.3", "def", "(devel)", nil, "1.2.3 (commit def)"},
		{"", "", "v1.2.3", checkout("false"), "v1.2.3 (commit abc)"},
		{"", "", "v1.2.3+dirty", checkout("true"), "v1.2.3+dirty (commit abc-dirty)"},
		{"", "", "(devel)", nil, "devel (commit unknown)"},
		{"", "", "", nil, "devel (commit unknown)"},
	} {
		build := &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings}
		if got := describeBuild(c.version, c.commit, build); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
