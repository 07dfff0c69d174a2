package caller

import (
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"kguard/internal/process"
)

// FuzzRunArguments wants any value back as it was given, in each of the ways to give one.
func FuzzRunArguments(f *testing.F) {
	f.Add("a=b c", "saved.plan")
	f.Add("-state=x", "it's é")
	f.Fuzz(func(t *testing.T, value, plan string) {
		if strings.HasPrefix(plan, "-") {
			return
		}
		for _, given := range [][]string{{"-var", value}, {"--var=" + value}} {
			typed, common, own := &Run{}, &Run{}, &Run{}
			typed.readArgs(slices.Concat([]string{"-chdir=x", "apply"}, given, []string{"-auto-approve", plan}))
			common.Env, own.Env = process.Env{"TF_CLI_ARGS=" + shellquote.Join(given...)}, process.Env{"TF_CLI_ARGS_apply=" + shellquote.Join(given...)}
			common.readArgs([]string{"apply", plan})
			own.readArgs([]string{"apply", plan})
			for _, r := range []*Run{typed, common, own} {
				if r.Options[0] != (Option{"var", value}) || len(r.Options) > 2 || !slices.Equal(r.operands, []string{plan}) || r.Option("state") != "" {
					t.Fatalf("%q was read as %+v", given, r)
				}
			}
		}
	})
}
