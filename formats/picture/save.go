package picture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pixelbaton/baton/internal/outfile"
)

// Save writes the picture to a hidden file beside path and then renames it, so that path never
// holds a part of a picture. Unless options allow it, a file already there is an [fs.ErrExist].
// If they name no format, the extension does.
func (p *Picture) Save(ctx context.Context, path string, options Options) error {
	d, err := newDraft(path, options)
	if err != nil {
		return err
	}
	return d.finish(p.Encode(ctx, d.file, d.options))
}

// A draft is the hidden file that takes a path's place once it is whole.
type draft struct {
	path    string
	options Options
	file    *os.File // nil once it is renamed or removed
}

func newDraft(path string, options Options) (d *draft, err error) {
	options.Format = cmp.Or(options.Format, FormatOf(path))
	d = &draft{path: path, options: options}
	if err = cmp.Or(checkFormat(options.Format), d.checkPlace()); err == nil {
		d.file, err = outfile.NewDraft(path)
	}
	return d, d.fault(err)
}

// checkPlace looks first. A hard link would refuse atomically, but the file systems of memory cards have none.
func (d *draft) checkPlace() error {
	if existing, err := os.Lstat(d.path); err == nil && (!d.options.Replace || existing.Mode()&^fs.ModeSymlink&fs.ModeType != 0) {
		return fs.ErrExist
	}
	return nil
}

// finish renames the draft, or removes it if writing has failed.
func (d *draft) finish(failure error) error {
	hidden := d.file.Name()
	err := cmp.Or(failure, d.file.Close(), d.checkPlace())
	if d.file = nil; err == nil {
		err = os.Rename(hidden, d.path)
	}
	if err != nil {
		_ = os.Remove(hidden) // the first failure says more
	}
	return d.fault(err)
}

func (d *draft) discard() {
	if d.file != nil {
		_ = d.finish(fs.ErrClosed) // that error comes back
	}
}

func (d *draft) fault(err error) error {
	switch err.(type) { //nolint:errorlint // the two name the hidden file, which means nothing to the user
	case nil:
		return nil
	case *fs.PathError, *os.LinkError:
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("write %s: %w", d.path, err)
}
