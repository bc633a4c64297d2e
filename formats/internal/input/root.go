package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrRoot is wrapped by every error under a root that is itself absent or unreadable.
var ErrRoot = errors.New("the root folder cannot be used")

// Confine refuses a name that leads out of a root folder, in the same words whether or not anything
// is there. A root of "" admits all.
func Confine(name string, root string) error {
	if root == "" {
		return nil
	}
	folder, err := resolve(root)
	if err != nil {
		return fmt.Errorf("%w: %s", ErrRoot, err.Error()) // not wrapped, since it is not this file that is absent
	}
	path, err := resolve(name)
	if relative, _ := filepath.Rel(folder, path); !filepath.IsLocal(relative) {
		return fmt.Errorf("%w: it lies outside the root %s", fs.ErrPermission, root)
	}
	return err
}

// resolve returns the absolute path of a name, with no link on it. If the name leads nowhere, it
// returns why, and the path of its longest part that does.
func resolve(name string) (string, error) {
	if !filepath.IsAbs(name) {
		current, err := os.Getwd()
		if err != nil {
			return "", err
		}
		name = current + "/" + name // Join would take link/.. for the folder of the link
	}
	path, first := filepath.EvalSymlinks(name)
	for err := first; err != nil && name != ""; {
		name = name[:strings.LastIndex(name, "/")]
		path, err = filepath.EvalSymlinks(name + "/")
	}
	return path, first
}
