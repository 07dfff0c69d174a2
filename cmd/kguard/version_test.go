package main

import (
	"runtime/debug"
	"testing"
)

func TestDescribeBuild(t *testing.T) {
	checkout := func(modified string) []debug.BuildSetting {
		return []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: modified}}
	}
	for _, c := range []struct {
		linked, module string
		settings       []debug.BuildSetting
		want           string
	}{
		{"1.2.3", "v1.2.3", checkout("false"), "1.2.3 (commit abc)"},
		{"", "v1.2.3+dirty", checkout("true"), "v1.2.3+dirty (commit abc, modified)"},
		{"", "(devel)", nil, "devel (commit unknown)"},
		{"", "", nil, "devel (commit unknown)"},
	} {
		build := &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings}
		if got := describeBuild(c.linked, build); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
