package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/tiff"
)

// headBytes is how much of a file says which format it has.
const headBytes = 512

// A foreignFormat is one that is named and not read. It is told by any of its signatures at an
// offset, and failing that by an extension.
type foreignFormat struct {
	name       string
	offset     int
	signatures []string
	extensions string
}

// Short signatures come last, since other formats may start with them by chance.
var foreignFormats = []foreignFormat{
	{"an HDF5 file that is compressed as a whole, or named as an image", 0, []string{"\x89HDF\r\n"}, ""},
	{"an HDF4 file", 0, []string{"\x0E\x03\x13\x01"}, ".h4 .hdf4"},
	{"a netCDF file", 0, []string{"CDF\x01", "CDF\x02", "CDF\x05"}, ""},
	{"a Bruker frame", 0, []string{"FORMAT :"}, ".sfrm .gfrm"},
	{"a Rigaku R-AXIS image", 0, []string{"R-AXIS", "RAXIS"}, ".osc"},
	{"an Oxford Diffraction (CrysAlis) image", 0, []string{"OD "}, ".rodhypix .rod_img"},
	{"a CrysAlis Esperanto image", 0, []string{"ESPERANTO FORMAT"}, ".esperanto"},
	{"a Nonius KappaCCD image", 0, []string{"No of Bytes"}, ".kcd"},
	{"a GE detector's image", 0, []string{"ADEPT"}, ".ge .ge1 .ge2 .ge3 .ge4 .ge5"},
	{"a Fit2D image", 0, []string{`\$FFF_START`}, ".f2d"},
	{"a Merlin (MIB) file", 0, []string{"MQ1,"}, ".mib"},
	{"a TIA series (SER) file", 0, []string{"II\x97\x01"}, ".ser"},
	{"an MRC file", 208, []string{"MAP "}, ".mrc .mrcs"},
	{"a Princeton SPE file", 0, nil, ".spe"},
	{"a FITS file", 0, []string{"SIMPLE  ="}, ".fits"},
	{"a DICOM file", 128, []string{"DICM"}, ".dcm"},
	{"a NumPy .npy file", 0, []string{"\x93NUMPY"}, ""},
	{"a MATLAB file", 0, []string{"MATLAB "}, ""},
	{"a PNG picture", 0, []string{"\x89PNG"}, ".png"},
	{"a JPEG picture", 0, []string{"\xFF\xD8\xFF"}, ".jpg .jpeg"},
	{"a JPEG 2000 picture", 0, []string{"\x00\x00\x00\x0CjP  ", "\xFF\x4F\xFF\x51"}, ".jp2"},
	{"a GIF picture", 0, []string{"GIF87a", "GIF89a"}, ""},
	{"a WebP picture", 8, []string{"WEBP"}, ""},
	{"a BMP picture", 0, nil, ".bmp"},
	{"a PNM picture", 0, []string{"P4\n", "P5\n", "P6\n", "P5 "}, ".pbm .pgm .ppm .pnm"},
	{"a ZIP archive or NumPy .npz file", 0, []string{"PK\x03\x04"}, ""},
	{"a tar archive", 257, []string{"ustar"}, ""},
	{"compressed with xz", 0, []string{"\xFD7zXZ\x00"}, ""},
	{"compressed with zstd", 0, []string{"\x28\xB5\x2F\xFD"}, ""},
	{"compressed with LZ4", 0, []string{"\x04\x22\x4D\x18"}, ""},
	{"compressed twice", 0, []string{"\x1F\x8B\x08", "BZh9"}, ""},
	{"a MAR345 image", 0, []string{"\xD2\x04\x00\x00", "\x00\x00\x04\xD2"}, ".mar345 .mar1200 .mar1600 .mar1800 .mar2000 .mar2300 .mar2400 .mar3000 .mar3450 .pck"},
	{"a Gatan DigitalMicrograph (DM3 or DM4) file", 0, []string{"\x00\x00\x00\x03", "\x00\x00\x00\x04"}, ".dm3 .dm4"},
	{"a Python pickle, such as a DIALS mask", 0, []string{"\x80\x02c", "\x80\x02(", "\x80\x03c", "\x80\x04\x95", "\x80\x05\x95"}, ""},
	{"compressed with Unix compress (.Z)", 0, []string{"\x1F\x9D"}, ""},
	{"a Hamamatsu HiPic or HIS image", 0, []string{"IM"}, ".his"},
}

func (f foreignFormat) refusal() error {
	return input.Limitation("it is %s, which Baton does not read", f.name)
}

// Known reports whether a file's content is of a format that this package reads or names.
func Known(content io.ReaderAt) bool {
	head := make([]byte, headBytes)
	n, _ := content.ReadAt(head, 0)
	head = head[:n]
	return tiff.Is(head) || isCBF(head) || isEDF(head) || bytes.HasPrefix(head, bzip2Magic) || !errors.Is(foreignContent(head), errUnknown)
}

// errZeros is the start of a file that its writer has sized and not yet filled.
var errZeros = fmt.Errorf("%w, and starts with zeros", errUnknown)

// foreignContent says what a file is that starts with these bytes.
func foreignContent(head []byte) error {
	for _, format := range foreignFormats {
		rest := string(head[min(format.offset, len(head)):])
		if slices.ContainsFunc(format.signatures, func(s string) bool { return strings.HasPrefix(rest, s) }) {
			return format.refusal()
		}
	}
	if len(bytes.TrimLeft(head, "\x00")) == 0 {
		return errZeros
	}
	return errUnknown
}

// foreignName says what a file is whose content is unknown. It is damaged only if its name promises
// a format that is read.
func foreignName(name string, unknown error) error {
	if format := formatNamed(name); format != nil {
		return format.refusal()
	}
	// Many formats end in .img.
	if IsImageName(name) && (Extension(name) != ".img" || errors.Is(unknown, errZeros)) {
		return unknown
	}
	return input.Limitation("it is in no format that Baton knows")
}

func formatNamed(name string) *foreignFormat {
	extension := Extension(name) + " "
	for i := range foreignFormats {
		if extension != " " && strings.Contains(foreignFormats[i].extensions+" ", extension) {
			return &foreignFormats[i]
		}
	}
	return nil
}

// Extension returns a name's extension in lower case, apart from .gz or .bz2.
func Extension(name string) string {
	return filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".bz2"))
}

// IsImageName reports whether a name is usual for frames in a format that is read.
func IsImageName(name string) bool {
	return slices.Contains([]string{".cbf", ".tif", ".tiff", ".mccd", ".edf", ".img", ".smv"}, Extension(name))
}

// IsForeignName reports whether a name is usual for frames in a format that is not read.
func IsForeignName(name string) bool { return formatNamed(name) != nil }
