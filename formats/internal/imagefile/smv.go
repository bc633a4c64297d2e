package imagefile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// SMV is the format of ADSC's detectors. Rigaku's d*TREK format adds to its keys.

var smvStart = regexp.MustCompile(`^\{\s*HEADER_BYTES\s*=`)

func isSMV(head []byte) bool { return smvStart.Match(head) }

var smvTypes = map[string]pixelType{
	"unsigned char": {1, 'u'}, "signed char": {1, 'i'},
	"unsigned short": {2, 'u'}, "unsigned short int": {2, 'u'}, "mad": {2, 'u'},
	"signed short": {2, 'i'}, "short int": {2, 'i'},
	"unsigned long": {4, 'u'}, "unsigned long int": {4, 'u'}, "unsigned int": {4, 'u'},
	"signed long": {4, 'i'}, "long int": {4, 'i'}, "long integer": {4, 'i'}, "signed int": {4, 'i'},
	"float": {4, 'f'}, "float ieee": {4, 'f'},
}

func (image *Image) parseSMV(content io.ReaderAt) error {
	text, err := readText(content, 0, func(text []byte) int {
		if at := bytes.Index(text, []byte("\n}")); at >= 0 {
			return at
		}
		return bytes.Index(text, []byte(";}"))
	})
	if err != nil {
		return err
	}
	k := readKeys(text)
	sizes, err := k.counts("HEADER_BYTES", "SIZE1", "SIZE2")
	order := strings.ToLower(k["byte_order"])
	switch compression := k["compression"]; {
	case compression != "" && !strings.EqualFold(compression, "none"):
		return input.Limitation("it is an SMV file with the compression %.40q", compression)
	case number(k["raxis_compression_ratio"]) > 1:
		return input.Limitation("it is a d*TREK file with R-AXIS compression")
	case number(k["size3"]) > 1:
		return input.Limitation("it is an SMV file of three dimensions")
	case err != nil:
		return err
	case sizes[0] <= uint64(len(text)):
		return fmt.Errorf("its header is longer than the %d bytes that it claims", sizes[0])
	case order != "" && order != "big_endian" && order != "little_endian":
		return fmt.Errorf("it claims the byte order %.40q", order)
	}
	kind := strings.ReplaceAll(cmp.Or(k["data_type"], k["type"], "unsigned short"), "_", " ")
	if err := cmp.Or(image.setType(kind, smvTypes), image.setShape(sizes[1], sizes[2])); err != nil {
		return err
	}
	image.storedAt(int64(sizes[0]), order == "big_endian")
	image.Series.MaskNegative = input.HeaderMarksGapsNegative(text)
	image.setLimit("CCD_IMAGE_SATURATION", k["ccd_image_saturation"])
	image.setLimit("SATURATED_VALUE", k["saturated_value"])
	image.setFloatDummy(input.SAXSDummy(k["dummy"], k["ddummy"]))
	image.keys = k
	image.readSMVShot(k)
	image.placeSMV(k)
	return nil
}

func (h *Header) readSMVShot(k keys) {
	// d*TREK's ROTATION is the start, end, increment and time.
	h.Shot.Start = parseTime(cmp.Or(k["date"], k["dtrek_date_time"]))
	h.Shot.Exposure = seconds(cmp.Or(k["time"], k.word("rotation", 3)))
	h.takeExposure(k)
	axis := strings.ToLower(cmp.Or(k["axis"], k["osc_axis"], k["rotation_axis_name"]))
	if _, own := input.ParseNumber(k["phi"]); axis == "" && own && number(k["phi"]) == number(k["osc_start"]) {
		axis = "phi"
	}
	h.setRotation(axis, cmp.Or(k["osc_start"], k.word("rotation", 0)), cmp.Or(k["osc_range"], k.word("rotation", 2)))
	for _, name := range circles {
		h.addCircle(name, k[name], axis)
	}
}

// placeSMV leaves out BEAM_CENTER_X and _Y, whose axes and origin each beamline chose for itself.
// Denzo's beam centre is always the row and then the column, in millimetres.
func (h *Header) placeSMV(k keys) {
	g := &h.Series.Geometry
	g.Wavelength = math.Abs(number(cmp.Or(k["wavelength"], k.word("source_wavelength", 1), k["scan_wavelength"])))
	g.Distance = math.Abs(number(k["distance"])) * millimetre
	if pixel := number(k["pixel_size"]); pixel > 0 {
		g.PixelX, g.PixelY = pixel*millimetre, pixel*millimetre
		g.BeamY = number(cmp.Or(k["denzo_x_beam"], k["denzo_xbeam"], k["denzo_beam_center_x"])) / pixel
		g.BeamX = number(cmp.Or(k["denzo_y_beam"], k["denzo_ybeam"], k["denzo_beam_center_y"])) / pixel
	}
	switch {
	case h.swungBy("TWOTHETA", k["twotheta"]):
	case k["detector_names"] != "" && g.Distance == 0:
		h.Series.Unplaced = "the header places the detector by d*TREK's vectors, which Baton does not read"
	case k["beam_center_x"] != "" && (g.BeamX == 0 || g.BeamY == 0):
		h.Series.Unplaced = "the beam centre of an SMV header has other axes at each beamline, so it is not used"
	}
}
