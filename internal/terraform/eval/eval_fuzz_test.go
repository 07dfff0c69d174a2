package eval

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"
)

// FuzzEvaluation wants nothing guessed: what is certain while var.u is unknown must hold whatever var.u turns out to be.
func FuzzEvaluation(f *testing.F) {
	for _, expression := range []string{
		`try(var.u.a, "d")`, `can(regex("^a", var.u))`, `length([var.u, 1])`, `coalesce("", "b", var.u)`, `false && var.u == "a"`,
		`lookup({a = var.u, b = 2}, "b", var.u)`, `[for k, v in {a = var.u} : k]`, `length(toset(["a", var.u]))`,
		`"%{if var.u == ""}x%{endif}"`, `one(distinct(compact(["a", "a"])))`, `anytrue([var.u == "", true])`, `format("%s-%02d", "a", 3)`,
	} {
		f.Add(expression)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, expression string) {
		if _, diags := hclsyntax.ParseExpression([]byte(expression), "", hcl.InitialPos); diags.HasErrors() {
			return
		}
		if err := os.WriteFile(filepath.Join(dir, "main.tf"), fmt.Appendf(nil, "variable \"u\" {}\n"+probe, expression), 0o600); err != nil {
			t.Fatal(err)
		}
		with := func(u cty.Value) string {
			c, err := Load(Options{Dir: dir, Workspace: "dev", Values: map[string]cty.Value{"u": u}})
			if err != nil {
				return "unknown"
			}
			return show(c.Resources(every)[0].Value("v"))
		}
		certain := with(cty.DynamicVal)
		// A value of another type can convert its neighbours, so both are strings.
		for _, u := range []string{"", "a"} {
			if got := with(cty.StringVal(u)); certain != "unknown" && got != "unknown" && got != certain {
				t.Fatalf("certain of %q, but it is %q where var.u is %q", certain, got, u)
			}
		}
	})
}

// FuzzSavedPlan puts any bytes in one variable of a plan. The plan is refused, or its other variable is read as it was saved.
func FuzzSavedPlan(f *testing.F) {
	pack := func(v cty.Value) []byte {
		packed, _ := msgpack.Marshal(v, cty.DynamicPseudoType) // only a marked value fails
		return packed
	}
	f.Add("dev", pack(cty.ObjectVal(map[string]cty.Value{"a": cty.ListVal([]cty.Value{cty.Zero}), "b": cty.SetVal([]cty.Value{cty.True})})))
	f.Add("", pack(cty.MapVal(map[string]cty.Value{"a": cty.UnknownVal(cty.String).RefineNotNull()})))
	f.Add("é", pack(cty.True))
	f.Add("", pack(cty.ListVal([]cty.Value{cty.NumberFloatVal(0.5)})))
	put := func(message []byte, number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), content)
	}
	path := filepath.Join(f.TempDir(), "plan")
	f.Fuzz(func(t *testing.T, name string, other []byte) {
		if !utf8.ValidString(name) {
			return
		}
		plan := protowire.AppendVarint(protowire.AppendTag(nil, planVersionField, protowire.VarintType), planVersion)
		for key, packed := range map[string][]byte{"name": pack(cty.StringVal(name)), "other": other} {
			plan = put(plan, planVariablesField, put(put(nil, entryKeyField, []byte(key)), entryValueField, put(nil, valueMsgpackField, packed)))
		}
		var saved bytes.Buffer
		archive := zip.NewWriter(&saved)
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: "tfplan"})
		if err != nil {
			t.Fatal(err)
		}
		_, err = entry.Write(plan)
		if err := errors.Join(err, archive.Close(), os.WriteFile(path, saved.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		values, err := PlanVariables(path)
		if err == nil && (len(values) != 2 || !values["name"].RawEquals(cty.StringVal(name))) || err != nil && bytes.Equal(other, pack(cty.True)) {
			t.Fatalf("%#v, %v", values, err)
		}
	})
}
