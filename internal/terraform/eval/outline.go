package eval

import (
	"path/filepath"
	"slices"
)

// Outline is what one directory's code says of its place among others.
type Outline struct {
	// Calls are the directories of the local modules that it calls.
	Calls []string
	// Backend is set for a backend or cloud block, Provider for a provider block,
	// and Interface for a variable or an output.
	Backend, Provider, Interface bool
}

// ReadOutline reads no module. With an error it still returns what the other files say.
func ReadOutline(dir string) (o Outline, err error) {
	paths, err := sourceFiles(dir, true)
	c := &Config{watch: newWatch()}
	for _, path := range paths {
		blocks, failure := c.parseSource(path)
		if failure != nil {
			err = failure
		}
		for _, b := range blocks {
			switch b.Type {
			case "terraform":
				content, _, _ := b.Body.PartialContent(settingsSchema)
				o.Backend = o.Backend || len(slices.Concat(content.Blocks.OfType("backend"), content.Blocks.OfType("cloud"))) > 0
			case "provider":
				o.Provider = true
			case "variable", "output":
				o.Interface = true
			case "module":
				if source, local := newBlock(b).moduleSource(); local {
					o.Calls = append(o.Calls, filepath.Join(dir, source))
				}
			}
		}
	}
	return o, err
}
