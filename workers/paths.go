package workers

import (
	"os"
	"path/filepath"
	"strings"
)

// paths gives workers absolute paths, and spells those in their results as the caller did.
type paths struct {
	current  string // the folder, with a slash at its end
	relative bool   // some name was
}

func newPaths() (*paths, error) {
	current, err := os.Getwd()
	return &paths{current: strings.TrimSuffix(current, "/") + "/"}, err
}

// absolute does not clean the path, since link/.. is not the folder of the link.
func (p *paths) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	p.relative = p.current != "/"
	return p.current + name
}

// local takes a path, or a message with paths in it.
func (p *paths) local(text string) string {
	if !p.relative {
		return text
	}
	return strings.ReplaceAll(strings.TrimPrefix(text, p.current), " "+p.current, " ")
}
