package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kguard/internal/store/safefile"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

// Other blocks are passed over, so that a newer Terraform's files still read.
var (
	fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "terraform"},
		{Type: "locals"},
		{Type: "import"},
		{Type: "variable", LabelNames: []string{"name"}},
		{Type: "output", LabelNames: []string{"name"}},
		{Type: "module", LabelNames: []string{"name"}},
		{Type: "provider", LabelNames: []string{"name"}},
		{Type: "resource", LabelNames: []string{"type", "name"}},
		{Type: "ephemeral", LabelNames: []string{"type", "name"}},
		{Type: "data", LabelNames: []string{"type", "name"}},
	}}
	settingsSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "backend", LabelNames: []string{"type"}},
		{Type: "cloud"},
		{Type: "required_providers"},
	}}
)

// sourceFiles lists a module's files in the order in which they take effect.
func sourceFiles(dir string, tofu bool) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for _, e := range entries {
		present[e.Name()] = !e.IsDir() && !strings.HasPrefix(e.Name(), ".")
	}
	var primary, overrides []string
	for _, e := range entries {
		stem, ext, json := splitName(e.Name())
		counts := ext == ".tf" && (!tofu || !present[stem+".tofu"+json]) || ext == ".tofu" && tofu
		if !counts || !present[e.Name()] {
			continue
		}
		if path := filepath.Join(dir, e.Name()); isOverride(path) {
			overrides = append(overrides, path)
		} else {
			primary = append(primary, path)
		}
	}
	return slices.Concat(primary, overrides), nil
}

// splitName cuts main.tf.json into main, .tf and .json.
func splitName(name string) (stem, ext, json string) {
	rest := strings.TrimSuffix(name, ".json")
	ext = filepath.Ext(rest)
	return strings.TrimSuffix(rest, ext), ext, name[len(rest):]
}

func isOverride(path string) bool {
	stem, _, _ := splitName(filepath.Base(path))
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

func parse(src []byte, path string) (*hcl.File, hcl.Diagnostics) {
	if strings.HasSuffix(path, ".json") {
		return hcljson.Parse(src, path)
	}
	return hclsyntax.ParseConfig(src, path, hcl.InitialPos)
}

// readCode returns a file of code or variables that is safe to parse.
func (c *Config) readCode(path string) ([]byte, error) {
	src, err := safefile.ReadFile(path, maxCode)
	if err != nil {
		return nil, err
	}
	c.size += safefile.Size(len(src))
	switch {
	case c.size > maxCode:
		return nil, fmt.Errorf("%s %w", path, safefile.Past("%s for a root with its modules", maxCode))
	case tooDeep(src):
		return nil, fmt.Errorf("%s %w", path, errTooDeep)
	}
	return src, nil
}

// parseSource returns a file's top-level blocks.
func (c *Config) parseSource(path string) (hcl.Blocks, error) {
	src, err := c.readCode(path)
	if err != nil {
		return nil, err
	}
	file, diags := parse(src, path)
	if diags.HasErrors() {
		// Of JSON, HCL quotes a value that lacks its quotes.
		return nil, firstError(diags, path, !strings.HasSuffix(path, ".json"))
	}
	content, _, diags := file.Body.PartialContent(fileSchema)
	if diags.HasErrors() {
		return nil, firstError(diags, path, true)
	}
	separateHeaders(content.Blocks, src)
	return content.Blocks, nil
}

// separateHeaders points each block of a JSON array at its own brace. HCL gives
// them all the array's bracket.
func separateHeaders(blocks hcl.Blocks, src []byte) {
	for i, b := range blocks {
		start := b.DefRange.Start
		if start.Byte >= len(src) || src[start.Byte] != '[' {
			continue
		}
		var array json.RawMessage
		_ = json.NewDecoder(bytes.NewReader(src[start.Byte:])).Decode(&array) // the file has parsed
		parsed, _ := hcljson.ParseExpressionWithStartPos(array, b.DefRange.Filename, start)
		items, _ := hcl.ExprList(parsed)
		for j, item := range items[:min(len(items), len(blocks)-i)] {
			blocks[i+j].DefRange = item.StartRange()
		}
	}
}

// firstError puts HCL's first diagnostic on one line. Its detail can quote the
// file, so it is left out where the file holds values.
func firstError(diags hcl.Diagnostics, path string, detail bool) error {
	d := diags[slices.IndexFunc(diags, func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagError })]
	if d.Subject != nil {
		path = place(*d.Subject)
	}
	text := d.Summary
	if detail && d.Detail != "" {
		text += "; " + d.Detail
	}
	return fmt.Errorf("%s: %s", path, strings.Join(strings.Fields(text), " "))
}

func place(r hcl.Range) string { return fmt.Sprintf("%s:%d", r.Filename, r.Start.Line) }
