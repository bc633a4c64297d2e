package libraw

import (
	"errors"
	"fmt"
	"unsafe"
)

// A layout holds the offsets in libraw_data_t that move between releases, on 64-bit Linux.
// testdata/layout.c prints them from a release's headers.
type layout struct {
	options   uintptr // params.use_camera_wb
	black     uintptr // color.cblack
	greyCard  uintptr // color.white
	balanced  uintptr // color.as_shot_wb_applied
	shot      uintptr // other
	buffers   uintptr // rawdata
	internals uintptr // rawdata.ioparams
	parent    uintptr // parent_class
}

// layouts is keyed by the minor number of release 0.
var layouts = map[int32]layout{
	20: {options: 5196, black: 136456, greyCard: 152928, balanced: 192340, shot: 192424, buffers: 193248, internals: 193936, parent: 380992},
	21: {options: 5176, black: 136456, greyCard: 152928, balanced: 192348, shot: 192432, buffers: 193520, internals: 194216, parent: 381280},
	22: {options: 5384, black: 136664, greyCard: 153116, balanced: 192592, shot: 192680, buffers: 193768, internals: 194464, parent: 381568},
}

// chooseLayout refuses a release whose structs are not known, since reading them would give wrong pictures.
func (l *Library) chooseLayout() error {
	data := l.init(0)
	if data == nil {
		return errors.New("LibRaw is out of memory")
	}
	defer l.close(data)
	known, ok := layouts[l.versionNumber()>>8]
	if !ok || !known.describes(data, unsafe.Pointer(l.shot(data))) {
		return fmt.Errorf("LibRaw %s lays out its data in a way that Baton does not know: install a release from 0.20 to 0.22", l.version())
	}
	l.layout = known
	return nil
}

// describes checks three landmarks of a new libraw_data_t. The last is its final field, which points
// to the C++ object that holds it, just after that object's table of methods.
func (y layout) describes(data, shot unsafe.Pointer) bool {
	return unsafe.Add(data, y.shot) == shot &&
		*at[options](data, y.options) == options{useCameraMatrix: 1} &&
		*at[uintptr](data, y.parent) == uintptr(data)-unsafe.Sizeof(data)
}

func at[T any](data unsafe.Pointer, offset uintptr) *T {
	return (*T)(unsafe.Add(data, offset))
}

// The structs below are the parts of LibRaw's that are the same in all known releases.

const sizesOffset = 8

type sizes struct { // libraw_image_sizes_t
	rawHeight, rawWidth, height, width, top, left uint16
	_                                             [2]uint16
	pitch                                         uint32
	pixelAspect                                   float64
	flip                                          int32
}

type identity struct { // libraw_iparams_t
	_           [4]byte
	make, model [64]byte
	_           [204]byte
	foveon      uint32
	colours     int32
	filters     uint32
}

type options struct { // within libraw_output_params_t
	useCameraBalance, useCameraMatrix int32
}

type black struct { // within libraw_colordata_t
	byColour      [4]uint32
	height, width uint32
	pattern       [4098]uint32
	common        uint32
}

type shot struct { // libraw_imgother_t
	iso, shutter, aperture, focalLength float32
	timestamp                           int64
	_                                   [692]byte
	artist                              [64]byte
}

type buffers struct { // libraw_rawdata_t
	_                unsafe.Pointer
	one, four, three *uint16 // by the number of samples a pixel
}

type internals struct { // libraw_internal_output_params_t
	_         [2]uint32
	zeroIsBad uint32
	_         uint16
	fujiWidth uint16
}
