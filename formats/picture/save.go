package picture

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Save writes the picture to a hidden file beside path and then renames it, so that path never
// holds a part of a picture. Unless options allow it, a file already there is an [fs.ErrExist].
func (p *Picture) Save(ctx context.Context, path string, options Options) error {
	err := p.save(ctx, path, options)
	if err == nil {
		return nil
	}
	switch err.(type) { //nolint:errorlint // these two name the hidden file, which means nothing to the user
	case *fs.PathError, *os.LinkError:
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("write %s: %w", path, err)
}

func (p *Picture) save(ctx context.Context, path string, options Options) error {
	hidden := filepath.Join(filepath.Dir(path), ".baton-"+rand.Text()+".part")
	file, err := os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(hidden) }() // it is gone if it was renamed
	if err := cmp.Or(p.Encode(ctx, file, options), file.Close()); err != nil {
		return err
	}
	// A hard link would refuse atomically, but the file systems of memory cards have none.
	if existing, err := os.Lstat(path); err == nil && (!options.Replace || existing.Mode()&^fs.ModeSymlink&fs.ModeType != 0) {
		return fs.ErrExist
	}
	return os.Rename(hidden, path)
}
