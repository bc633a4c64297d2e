package pixelmap

import (
	"github.com/pixelbaton/baton/formats/internal/imagefile"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/pixelfile"
)

// Read reads a map from a .npy, HDF5, TIFF, EDF, CBF or SMV file of integers or floats. In an HDF5 file,
// it takes the frames, or the data set that FILE:/path names. Several frames give their mean. A pixel is
// NaN if any frame has no data there: a header's dummy, an integer type's error marker, a detector's gap
// or a float that is not finite.
func Read(name string) (*Map, error) {
	m, err := decoder.Read(name)
	if err == nil {
		m.name = name
	}
	return m, err
}

var decoder = pixelfile.Decoder[*Map]{
	What: "dark or flat", Kinds: "a .npy, HDF5, TIFF, EDF, CBF or SMV file", NPY: readNPY, Images: readImages, HDF5: readHDF5,
}

func readNPY(l pixelfile.Limits, a *pixelfile.NPY) (*Map, error) {
	m := mean{limits: l, name: a.Name, files: []string{a.Name}}
	if err := m.admit(a.Planes, a.Width, a.Height, a.Element); err != nil {
		return nil, err
	}
	err := a.Scan(func(first int, values []byte) {
		for i := first; len(values) > 0; i, values = i+1, values[a.Bytes:] {
			pixel := i % len(m.sums)
			if down := i / a.Planes; a.Fortran {
				pixel = down%a.Height*a.Width + down/a.Height
			}
			m.sums[pixel] += valueOf(values, a.Element)
		}
	})
	if err != nil {
		return nil, err
	}
	return m.result(), nil
}

func readImages(l pixelfile.Limits, name string) (*Map, error) {
	file, err := imagefile.Open(name, l.Root)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m := mean{limits: l, name: name, files: []string{name}}
	for page := range file.Pages(imagefile.Page{}) {
		if err := m.addPage(file, page); err != nil {
			return nil, err
		}
	}
	return m.result(), nil
}

func (m *mean) addPage(file *imagefile.File, page imagefile.Page) error {
	image, err := file.Image(page)
	if err != nil {
		return err
	}
	if err := m.admit(1, image.Width, image.Height, image.Element); err != nil {
		return err
	}
	values := input.Borrow(image.Size())
	defer input.Recycle(values)
	if err := file.Decode(*values, image); err != nil {
		return err
	}
	m.add(*values, image.Element, &image.Series)
	return nil
}
