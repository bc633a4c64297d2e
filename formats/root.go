package formats

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// Confine refuses a path that leads out of a root folder, also through symbolic links, as the readers
// of detector files do. Nothing need be at the path yet.
func Confine(path, root string) error {
	if err := input.Confine(path, root); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
