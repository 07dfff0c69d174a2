package eval

import (
	"slices"

	"kguard/internal/store/safefile"
)

// Backend is a root's backend as its code has it.
type Backend struct {
	// Type is "cloud" for a cloud block, and "" if there is neither.
	Type string
	// Settings are those that are written out.
	Settings map[string]string
	// Files are those whose change could alter it.
	Files []string
}

// ReadBackend reads no module, and passes over files that do not parse.
func ReadBackend(dir string, tofu bool) (Backend, error) {
	paths, _ := sourceFiles(dir, tofu)
	backend := Backend{Files: append([]string{dir}, paths...)}
	c := &Config{watch: newWatch()}
	for _, path := range paths {
		blocks, err := c.parseSource(path)
		if safefile.IsPast(err) {
			return Backend{}, err
		}
		for _, settings := range blocks.OfType("terraform") {
			content, _, _ := settings.Body.PartialContent(settingsSchema)
			for _, b := range slices.Concat(content.Blocks.OfType("backend"), content.Blocks.OfType("cloud")) {
				backend.Type, backend.Settings = append(b.Labels, b.Type)[0], map[string]string{}
				written := newBlock(b)
				for name := range written.attrs {
					backend.Settings[name] = written.text(name)
				}
			}
		}
	}
	return backend, nil
}
