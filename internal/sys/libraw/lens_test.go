package libraw_test

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/sys/libraw"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
)

// nikonNote is a maker's note with a type of lens and its range. It is a TIFF file of its own, after a label.
func nikonNote(lensType byte, lensRange ...float64) ifd.Field {
	fields := ifd.Directory{0x83: ifd.Bytes(lensType), 0x84: ifd.Rationals(lensRange...)}
	return ifd.Blob(append([]byte("Nikon\x00\x02\x10\x00\x00"), fields.Encode()...))
}

// olympusNote is a maker's note with a lens's name among its equipment. Its offsets count from its label.
func olympusNote(name string) ifd.Field {
	const label = "OLYMPUS\x00II\x03\x00"
	fields := ifd.Directory{0x2010: ifd.Child(ifd.Directory{0x203: ifd.Text(name)})}
	directory := ifd.Classic.Encode(fields, int64(len(label)), false)
	directory[4] = 13 // its only field is of the type IFD
	return ifd.Blob(append([]byte(label), directory...))
}

func TestALensWithNoNameIsDescribed(t *testing.T) {
	library, err := libraw.Load()
	if err != nil {
		t.Skip(err)
	}
	const exif, note, specification, model, dngRange = 34665, 37500, 42034, 42036, 50736
	for _, test := range []struct {
		maker        string
		fields, exif ifd.Directory
		want         string
	}{
		{"Testing", nil, ifd.Directory{model: ifd.Text("Prime 35"), specification: ifd.Rationals(35, 35, 2, 2)}, "Prime 35"},
		{"Testing", nil, ifd.Directory{specification: ifd.Rationals(10.5, 10.5, 2.8, 2.8)}, "10.5mm f/2.8"},
		{"Testing", nil, ifd.Directory{specification: ifd.Rationals(18, 55, 0, 0)}, ""},
		{"Testing", ifd.Directory{dngRange: ifd.Rationals(16, 35, 4, 4)}, ifd.Directory{34855: ifd.Shorts(100)}, "16-35mm f/4"},
		{"OLYMPUS CORPORATION", nil, ifd.Directory{note: olympusNote("OLYMPUS M.17mm F1.8")}, "OLYMPUS M.17mm F1.8"},
		{"NIKON CORPORATION", nil, ifd.Directory{note: nikonNote(0x0e, 18, 105, 3.5, 5.6)}, "18-105mm f/3.5-5.6G VR"},
		{"NIKON CORPORATION", nil, ifd.Directory{note: nikonNote(0x8e, 18, 55, 3.5, 5.6)}, "AF-P 18-55mm f/3.5-5.6G VR"},
		{"NIKON CORPORATION", nil, ifd.Directory{note: nikonNote(0x02, 50, 50, 1.8, 1.8)}, "50mm f/1.8D"},
		{"NIKON CORPORATION", nil, ifd.Directory{note: nikonNote(0x01, 0, 0, 0, 0)}, ""},
	} {
		more := ifd.Directory{271: ifd.Text(test.maker), exif: ifd.Child(test.exif)}
		maps.Copy(more, test.fields)
		file, err := library.Unpack(dngtest.DNG{Width: 32, Height: 32, Pattern: "RGGB", More: more}.Write(t, filepath.Join(t.TempDir(), "a.dng")))
		if err != nil {
			t.Fatal(err)
		}
		if got := file.Shot().Lens; got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
		file.Close()
	}
}
