package lensfun

import (
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/internal/sys/library"
)

// binding is the part of Lensfun's C API that is used. Its structs are the same in every release
// with this soname, 0.3.2 to 0.3.4.
type binding struct {
	newDatabase  func() uintptr
	loadDatabase func(db uintptr) int32
	mounts       func(db uintptr) **cMount
	cameras      func(db uintptr) **cCamera
	lenses       func(db uintptr) **cLens

	newModifier func(lens *cLens, crop float32, width, height int32) uintptr
	initialize  func(modifier uintptr, lens *cLens, format int32, focal, aperture, distance, scale float32, projection, parts, reverse int32) int32
	destroy     func(modifier uintptr)
	distort     func(modifier uintptr, x, y float32, width, height int32, places *[3][2]float32) int32
	disperse    func(modifier uintptr, x, y float32, width, height int32, places *[3][2]float32) int32
	brighten    func(modifier uintptr, pixel *[3]float32, x, y float32, width, height, roles, stride int32) int32

	setLogHandler    func(domain uintptr, levels int32, handler, data uintptr) uint32
	removeLogHandler func(domain uintptr, id uint32)
	discard          uintptr
}

func bind() (*binding, error) {
	shared, err := library.Open("Lensfun 0.3", "liblensfun1", "liblensfun.so.1")
	if err != nil {
		return nil, err
	}
	b := &binding{discard: purego.NewCallback(func() {})}
	return b, shared.Bind(map[string]any{
		"lf_db_new":                             &b.newDatabase,
		"lf_db_load":                            &b.loadDatabase,
		"lf_db_get_mounts":                      &b.mounts,
		"lf_db_get_cameras":                     &b.cameras,
		"lf_db_get_lenses":                      &b.lenses,
		"lf_modifier_new":                       &b.newModifier,
		"lf_modifier_initialize":                &b.initialize,
		"lf_modifier_destroy":                   &b.destroy,
		"lf_modifier_apply_geometry_distortion": &b.distort,
		"lf_modifier_apply_subpixel_distortion": &b.disperse,
		"lf_modifier_apply_color_modification":  &b.brighten,
		"g_log_set_handler":                     &b.setLogHandler,
		"g_log_remove_handler":                  &b.removeLogHandler,
	})
}

// silence discards Lensfun's warnings, which GLib would print, until the result is called.
func (b *binding) silence() (restore func()) {
	const warningsAndBelow = 0xf0
	id := b.setLogHandler(0, warningsAndBelow, b.discard, 0)
	return func() { b.removeLogHandler(0, id) }
}

// Values of Lensfun's enumerations.
const (
	partColour     = 0x01 // LF_MODIFY_TCA
	partVignetting = 0x02
	partDistortion = 0x08
	partProjection = 0x10 // LF_MODIFY_GEOMETRY
	partScale      = 0x20

	formatFloat32 = 3
	rolesRGB      = 0x654

	rectilinear     = 1 // lfLensType
	panoramic       = 3
	equirectangular = 4
)

type cMount struct { // lfMount
	name  *byte
	takes **byte
}

type cCamera struct { // lfCamera
	maker, model, variant, mount *byte
	crop                         float32
}

type cLens struct { // lfLens
	maker, model                   *byte
	minFocal, maxFocal             float32 // from the name, so without a converter's factor
	_                              [2]float32
	mounts                         **byte
	_                              [2]float32
	crop                           float32
	_                              float32
	projection                     int32
	distortion, colour, vignetting **cCalibration
}

type cCalibration struct { // the start of lfLensCalibDistortion, lfLensCalibTCA and lfLensCalibVignetting
	_     int32
	focal float32
}

// list returns the elements of an array that ends with NULL, and may itself be NULL.
func list[T any](first **T) []*T {
	var all []*T
	for p := first; p != nil && *p != nil; p = (**T)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p))) {
		all = append(all, *p)
	}
	return all
}

func texts(first **byte) []string {
	var all []string
	for _, p := range list(first) {
		all = append(all, unix.BytePtrToString(p))
	}
	return all
}

// spellings returns an lfMLstr's plain text, which is what files hold, and then its English one if it
// has one. The texts follow each other, each after its language. lf_mlstr_get would go by the locale.
func spellings(p *byte) []string {
	next := func() string {
		s := unix.BytePtrToString(p)
		if s != "" {
			p = (*byte)(unsafe.Add(unsafe.Pointer(p), len(s)+1))
		}
		return s
	}
	all := []string{next()}
	for language := next(); language != ""; language = next() {
		if text := next(); language == "en" {
			all = append(all, text)
		}
	}
	return all
}
