// Package pixelfile opens the files that hold a value for each pixel of a detector: masks, darks and flats.
package pixelfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/pixelbaton/baton/formats/internal/chunkindex"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/npy"
	"github.com/pixelbaton/baton/messages"
)

// A Decoder makes a T of each kind of file.
type Decoder[T any] struct {
	// What names a T in errors, and Kinds lists the files that may hold one.
	What, Kinds string

	NPY    func(l Limits, array *NPY) (T, error)
	Images func(l Limits, name string) (T, error)

	// HDF5 gets the path in FILE:/path, or "".
	HDF5 func(l Limits, name, inside string) (T, error)
}

// Limits say what may be read. With no Root, files may lie anywhere.
type Limits struct {
	Root     string
	maxBytes int64
}

// Admit refuses a file whose values take too many bytes.
func (l Limits) Admit(name string, bytes int64) error {
	if bytes > l.maxBytes {
		return fmt.Errorf("not usable: the values of %s take over %d MiB", name, l.maxBytes>>20)
	}
	return nil
}

// Read reads a file, whose content says which kind it is.
func (d Decoder[T]) Read(name string) (T, error) {
	read, err := d.read(Limits{maxBytes: math.MaxInt64}, name)
	if err != nil {
		err = fmt.Errorf("the %s is %w", d.What, err)
	}
	return read, err
}

// ReadUnder is Read for a name from elsewhere, which is relative to a root folder. It reads nothing
// outside that folder, through any kind of link, and no values that take over 256 MiB.
func (d Decoder[T]) ReadUnder(root, name string) (T, error) {
	read, err := d.read(Limits{Root: filepath.Clean(root), maxBytes: 256 << 20}, input.PathOf(name, root))
	switch {
	case errors.Is(err, messages.ErrMissing): // the cause would tell what lies outside
		err = fmt.Errorf("the %s is %w: %s, or something that it links to, is not to be found in a file under %s", d.What, messages.ErrMissing, name, root)
	case err != nil:
		err = fmt.Errorf("the %s is %w", d.What, err)
	}
	return read, err
}

func (d Decoder[T]) read(l Limits, name string) (none T, err error) {
	name, inside := input.SplitPath(name, l.Root)
	file, info, err := input.Open(name, l.Root)
	if err != nil {
		return none, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	head := make([]byte, 16)
	_, _ = file.ReadAt(head, 0) // a file too short for this is of no known kind
	if _, err := chunkindex.ReadSuperblock(file, info.Size()); !errors.Is(err, chunkindex.ErrNotHDF5) {
		return d.HDF5(l, name, inside)
	}
	switch {
	case inside != "":
		return none, fmt.Errorf("not usable: %s is no HDF5 file, so it has no %s", name, inside)
	case bytes.HasPrefix(head, []byte(npy.Magic)):
		if err := l.Admit(name, info.Size()); err != nil {
			return none, err
		}
		array, err := ParseNPY(name, file, info.Size())
		if err != nil {
			return none, err
		}
		return d.NPY(l, array)
	}
	read, err := d.Images(l, name)
	if errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("%w; a %s may be %s", err, d.What, d.Kinds)
	}
	return read, err
}
