// Package mask reads pixel masks from .npy, HDF5, TIFF, EDF, Fit2D and Dioptas files. A pixel that is
// not zero is masked.
// Users need it to give a pipeline a mask from a file.
package mask

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/imagefile"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/pixelfile"
)

// Read reads a mask from a file, whose content says which kind it is. FILE:/path names a data set
// in an HDF5 file; without one, the file must have an NXmx mask or only one that could be meant.
// A TIFF file named *.mask is Dioptas's, which is upside down.
func Read(name string) (*frame.Mask, error) { return decoder.Read(name) }

// ReadUnder is [Read] for a name from elsewhere, which is relative to a root folder. It reads nothing
// outside that folder, through any kind of link, and no mask whose values take over 256 MiB.
func ReadUnder(root, name string) (*frame.Mask, error) { return decoder.ReadUnder(root, name) }

var decoder = pixelfile.Decoder[*frame.Mask]{
	What: "mask", Kinds: "a .npy, HDF5, TIFF, EDF, Fit2D or Dioptas file", NPY: readNPY, Images: readImage, HDF5: readHDF5,
}

func readImage(l pixelfile.Limits, name string) (*frame.Mask, error) {
	file, err := imagefile.Open(name, l.Root)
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
	if err := l.Admit(name, int64(image.Size())); err != nil {
		return nil, err
	}
	values := make([]byte, image.Size())
	if err := file.Decode(values, image); err != nil {
		return nil, err
	}
	if image.TIFF && imagefile.Extension(name) == ".mask" {
		values = upsideDown(values, image.Width*image.Bytes)
	}
	bits := input.NewMaskBits(image.Width, image.Height)
	bits.Add(0, values, image.Bytes, input.NonZero(image.Bytes, image.Float))
	return bits.Mask(), nil
}

func upsideDown(values []byte, pitch int) []byte {
	rows := slices.Collect(slices.Chunk(values, pitch))
	slices.Reverse(rows)
	return slices.Concat(rows...)
}

func readHDF5(l pixelfile.Limits, name, inside string) (*frame.Mask, error) {
	tree := h5data.Tree{Root: l.Root}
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
	if err := l.Admit(name, int64(planes)*int64(array.Width()*array.Height()*array.Type.Bytes)); err != nil {
		return nil, err
	}
	data := h5data.Reader{Root: l.Root, Sparse: true}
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
