// Package mask reads pixel masks from .npy, HDF5, TIFF, EDF, Fit2D and Dioptas files. A pixel that is
// not zero is masked.
// Users need it to give a pipeline a mask from a file.
package mask

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/chunkindex"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/imagefile"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/messages"
)

// Read reads a mask from a file, whose content says which kind it is. FILE:/path names a data set
// in an HDF5 file; without one, the file must have an NXmx mask or only one that could be meant.
// A TIFF file named *.mask is Dioptas's, which is upside down.
func Read(name string) (*frame.Mask, error) {
	mask, err := reader{maxBytes: math.MaxInt64}.read(name)
	if err != nil {
		return nil, fmt.Errorf("the mask is %w", err)
	}
	return mask, nil
}

// ReadUnder is [Read] for a name from elsewhere, which is relative to a root folder. It reads nothing
// outside that folder, through any kind of link, and no mask whose values take over 256 MiB.
func ReadUnder(root, name string) (*frame.Mask, error) {
	path := filepath.Clean(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	mask, err := reader{root: filepath.Clean(root), maxBytes: 256 << 20}.read(path)
	switch {
	case errors.Is(err, messages.ErrMissing): // the cause would tell what lies outside
		return nil, fmt.Errorf("the mask is %w: %s, or something that it links to, is not to be found in a file under %s", messages.ErrMissing, name, root)
	case err != nil:
		return nil, fmt.Errorf("the mask is %w", err)
	}
	return mask, nil
}

// A reader with no root reads anywhere.
type reader struct {
	root     string
	maxBytes int64
}

func (r reader) admit(name string, bytes int64) error {
	if bytes > r.maxBytes {
		return fmt.Errorf("not usable: the values of %s take over %d MiB", name, r.maxBytes>>20)
	}
	return nil
}

func (r reader) read(name string) (*frame.Mask, error) {
	name, inside := input.SplitPath(name, r.root)
	file, info, err := input.Open(name, r.root)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	head := make([]byte, 16)
	_, _ = file.ReadAt(head, 0) // a file too short for this is of no known kind
	if _, err := chunkindex.ReadSuperblock(file, info.Size()); !errors.Is(err, chunkindex.ErrNotHDF5) {
		return r.readHDF5(name, inside)
	}
	switch {
	case inside != "":
		return nil, fmt.Errorf("not usable: %s is no HDF5 file, so it has no %s", name, inside)
	case bytes.HasPrefix(head, []byte(npyMagic)):
		if err := r.admit(name, info.Size()); err != nil {
			return nil, err
		}
		mask, err := readNPY(file, info.Size())
		if err != nil {
			return nil, fmt.Errorf("not usable: %s: %w", name, err)
		}
		return mask, nil
	}
	mask, err := r.readImage(name)
	if errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("%w; a mask may be a .npy, HDF5, TIFF, EDF, Fit2D or Dioptas file", err)
	}
	return mask, err
}

func pack(width, height int, values []byte, elementBytes int, reject uint64) *frame.Mask {
	bits := input.NewMaskBits(width, height)
	bits.Add(0, values, elementBytes, reject)
	return bits.Mask()
}

func (r reader) readImage(name string) (*frame.Mask, error) {
	file, err := imagefile.Open(name, r.root)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	image, err := file.Image(imagefile.Page{})
	if err != nil {
		return nil, err
	}
	if file.HasSeveral(image) {
		return nil, fmt.Errorf("not usable: %s has several pages", name)
	}
	if err := r.admit(name, int64(image.Size())); err != nil {
		return nil, err
	}
	values := make([]byte, image.Size())
	if err := file.Decode(values, image); err != nil {
		return nil, err
	}
	if image.TIFF && imagefile.Extension(name) == ".mask" {
		values = upsideDown(values, image.Width*image.Bytes)
	}
	return pack(image.Width, image.Height, values, image.Bytes, input.NonZero(image.Bytes, image.Float)), nil
}

func upsideDown(values []byte, pitch int) []byte {
	rows := slices.Collect(slices.Chunk(values, pitch))
	slices.Reverse(rows)
	return slices.Concat(rows...)
}

func (r reader) readHDF5(name, inside string) (*frame.Mask, error) {
	tree := h5data.Tree{Root: r.root}
	defer tree.Close()
	array, err := findMask(&tree, name, inside)
	if err != nil {
		return nil, err
	}
	// Several planes are a detector's modules, which frames have one below the other.
	planes := array.Planes()
	if planes == 0 || planes > uint64(frame.MaxPixels/(array.Width()*array.Height())) {
		return nil, fmt.Errorf("not usable: %v has the shape %s, and a mask has 1 to %d pixels", array, array.Shape(), frame.MaxPixels)
	}
	if err := r.admit(name, int64(planes)*int64(array.Width()*array.Height()*array.Type.Bytes)); err != nil {
		return nil, err
	}
	data := h5data.Reader{Root: r.root, Sparse: true}
	defer data.Close()
	bits := input.NewMaskBits(array.Width(), array.Height()*int(planes))
	if err := data.AddMask(bits, array, 0, planes, math.MaxUint64); err != nil {
		return nil, err
	}
	return bits.Mask(), nil
}

func findMask(tree *h5data.Tree, name, inside string) (*h5data.Array, error) {
	const detector = "/entry/instrument/detector/"
	if inside != "" {
		return tree.Array(h5data.Ref{File: name, Path: inside})
	}
	for _, usual := range []string{detector + "pixel_mask", detector + "detectorSpecific/pixel_mask"} {
		if array, err := tree.Array(h5data.Ref{File: name, Path: usual}); !errors.Is(err, h5data.ErrNoSuchName) {
			return array, err
		}
	}
	root, err := tree.Find(h5data.Ref{File: name, Path: "/"})
	if err != nil {
		return nil, err
	}
	found, _ := root.Search(func(*h5data.Array) bool { return true })
	otherwiseNamed := func(a *h5data.Array) bool { return !strings.Contains(strings.ToLower(path.Base(a.Path)), "mask") }
	for _, lessLikely := range []func(*h5data.Array) bool{otherwiseNamed, func(a *h5data.Array) bool { return a.Planes() != 1 }} {
		if rest := slices.DeleteFunc(slices.Clone(found), lessLikely); len(rest) > 0 {
			found = rest
		}
	}
	switch found = tree.Distinct(found); len(found) {
	case 0:
		return nil, fmt.Errorf("not usable: %s holds no image", name)
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("ambiguous: %s holds %d images; choose one, as in %v or %v", name, len(found), found[0], found[1])
}
