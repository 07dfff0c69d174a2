package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kguard/internal/store/safefile"
)

func expectLimit(t *testing.T, what string, err error, limit string) {
	t.Helper()
	if !safefile.IsPast(err) || !strings.Contains(err.Error(), limit) || !strings.Contains(err.Error(), ".tf") {
		t.Errorf("%s: got %v, want a file and the limit of %s", what, err, limit)
	}
}

func TestCyclesAndChainsEnd(t *testing.T) {
	for _, row := range []struct {
		next        string
		length      int
		want, limit string
	}{
		{"local.PREV", 1000, "a", ""},
		{"local.PREV", 2 * maxDepth, "unknown", "levels of nesting"},
		{"local.PREV == local.PREV", 200, "true", ""},
		{"local.l5", 5, "unknown", ""},
	} {
		var source strings.Builder
		for i := range row.length {
			fmt.Fprintf(&source, "l%d = %s\n", i+1, strings.ReplaceAll(row.next, "PREV", fmt.Sprint("l", i)))
		}
		c := load(t, files{
			"locals.tf": "locals {\nl0 = \"a\"\n" + source.String() + "}",
			"main.tf":   fmt.Sprintf(probe, fmt.Sprint("local.l", row.length)),
		}, Options{})
		c.watch.left = time.Hour // a slow machine must meet the same limit
		expect(t, row.next, show(c.Resources(every)[0].Value("v")), row.want)
		if row.limit != "" {
			expectLimit(t, row.next, c.Err(), row.limit)
		} else if c.Err() != nil {
			t.Errorf("%s: %v", row.next, c.Err())
		}
	}
}

func TestDeadlineEndsNestedLoops(t *testing.T) {
	const loops = `length([for a in range(999) : [for b in range(999) : [for c in range(999) : c if false]]])`
	c := load(t, files{"main.tf": fmt.Sprintf(probe, loops)}, Options{})
	c.watch.left = 20 * time.Millisecond
	c.Resources(every)[0].Value("v")
	expectLimit(t, loops, c.Err(), "10 seconds of evaluation")
}

func TestTimeBetweenQuestionsDoesNotCount(t *testing.T) {
	c := load(t, files{"main.tf": fmt.Sprintf(probe, `upper("a")`)}, Options{})
	r := c.Resources(every)[0]
	c.watch.began = time.Now().Add(-time.Hour)
	if got := show(r.Value("v")); got != "A" || c.Err() != nil {
		t.Errorf("got %q, %v", got, c.Err())
	}
}

func TestHugeCountIsALimit(t *testing.T) {
	c := load(t, files{"main.tf": `resource "t" "r" { count = 1e9 }`}, Options{})
	if found := c.Resources(every); len(found) > 0 {
		t.Errorf("made %d instances", len(found))
	}
	expectLimit(t, "count", c.Err(), "100000 instances")
}

func TestCodeThatIsTooDeepOrTooLargeIsRefused(t *testing.T) {
	nested := func(n int) string { return "locals { a = " + strings.Repeat("[", n) + strings.Repeat("]", n) + " }" }
	comment := "#" + strings.Repeat(" ", int(maxCode)/2)
	for limit, code := range map[string]files{
		"":                  {"main.tf": nested(500)},
		"levels of nesting": {"main.tf": nested(maxDepth)},
		"16 MiB for a root": {"a.tf": comment, "b.tf": comment},
	} {
		dir := t.TempDir()
		for name, text := range code {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := Load(Options{Dir: dir}); limit != "" {
			expectLimit(t, limit, err, limit)
		} else if err != nil {
			t.Error(err)
		}
	}
}
