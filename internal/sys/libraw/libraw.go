// Package libraw binds the part of LibRaw's C API that unpacks a raw file and reads its metadata.
package libraw

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/pixelbaton/baton/internal/sys/library"
)

// Errors about one file, besides [errors.ErrUnsupported].
var (
	ErrCorrupt   = errors.New("the data is corrupt")
	ErrTruncated = errors.New("the file is cut short or corrupt")
)

// A Library is LibRaw, loaded and with a known layout. Several goroutines may use it at once.
type Library struct {
	layout      layout
	onDataError uintptr

	version             func() string
	versionNumber       func() int32
	strerror            func(code int32) string
	init                func(flags uint32) unsafe.Pointer
	close               func(data unsafe.Pointer)
	openFile            func(data unsafe.Pointer, path string) int32
	unpack              func(data unsafe.Pointer) int32
	decoderName         func(data unsafe.Pointer) string
	setDataErrorHandler func(data unsafe.Pointer, callback uintptr, flag *atomic.Bool)
	colour              func(data unsafe.Pointer, row, column int32) int32
	cameraMultiplier    func(data unsafe.Pointer, index int32) float32
	daylightMultiplier  func(data unsafe.Pointer, index int32) float32
	toSRGB              func(data unsafe.Pointer, row, column int32) float32
	maximum             func(data unsafe.Pointer) int32
	identity            func(data unsafe.Pointer) *identity
	lens                func(data unsafe.Pointer) *lens
	shot                func(data unsafe.Pointer) *shot
}

// Load returns the system's LibRaw. Only its "_r" build may unpack several files at once.
var Load = sync.OnceValues(func() (*Library, error) {
	shared, err := library.Open("LibRaw 0.20 to 0.22", "libraw20 (libraw23t64 on newer systems)",
		"libraw_r.so.25", "libraw_r.so.24", "libraw_r.so.23", "libraw_r.so.20", "libraw_r.so")
	if err != nil {
		return nil, err
	}
	l := &Library{}
	err = shared.Bind(map[string]any{
		"libraw_version":               &l.version,
		"libraw_versionNumber":         &l.versionNumber,
		"libraw_strerror":              &l.strerror,
		"libraw_init":                  &l.init,
		"libraw_close":                 &l.close,
		"libraw_open_file":             &l.openFile,
		"libraw_unpack":                &l.unpack,
		"libraw_unpack_function_name":  &l.decoderName,
		"libraw_set_dataerror_handler": &l.setDataErrorHandler,
		"libraw_COLOR":                 &l.colour,
		"libraw_get_cam_mul":           &l.cameraMultiplier,
		"libraw_get_pre_mul":           &l.daylightMultiplier,
		"libraw_get_rgb_cam":           &l.toSRGB,
		"libraw_get_color_maximum":     &l.maximum,
		"libraw_get_iparams":           &l.identity,
		"libraw_get_lensinfo":          &l.lens,
		"libraw_get_imgother":          &l.shot,
	})
	if err != nil {
		return nil, err
	}
	if err := l.chooseLayout(); err != nil {
		return nil, err
	}
	l.onDataError = purego.NewCallback(func(flag unsafe.Pointer) { (*atomic.Bool)(flag).Store(true) })
	return l, nil
})

// A File is an unpacked raw file, held in LibRaw's memory until Close, or until it is garbage.
type File struct {
	library *Library
	data    unsafe.Pointer // libraw_data_t
	cleanup runtime.Cleanup
}

// Unpack reads and decodes a file.
func (l *Library) Unpack(path string) (*File, error) { return l.open(path, true) }

// ReadShot reads how a photo was taken, and none of its pixels.
func (l *Library) ReadShot(path string) (Shot, error) {
	f, err := l.open(path, false)
	if err != nil {
		return Shot{}, err
	}
	defer f.Close()
	return f.Shot(), nil
}

func (l *Library) open(path string, unpack bool) (*File, error) {
	f := &File{library: l, data: l.init(0)}
	if f.data == nil {
		return nil, errors.New("LibRaw is out of memory")
	}
	f.cleanup = runtime.AddCleanup(f, l.close, f.data)
	if err := f.read(path, unpack); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close frees the file's memory, with its samples.
func (f *File) Close() {
	f.cleanup.Stop()
	f.library.close(f.data)
	runtime.KeepAlive(f) // or the cleanup could be queued before it is stopped
}

func (f *File) read(path string, unpack bool) error {
	l := f.library
	// As dcraw's -w +M. LibRaw chooses the matrix while it opens the file.
	*at[options](f.data, l.layout.options) = options{useCameraBalance: 1, useCameraMatrix: 3}

	// Decoders report corrupt data through this callback alone, and then return success.
	corrupt := new(atomic.Bool)
	var pinner runtime.Pinner
	pinner.Pin(corrupt)
	defer pinner.Unpin()
	l.setDataErrorHandler(f.data, l.onDataError, corrupt)

	code := l.openFile(f.data, path)
	if code == 0 && unpack {
		code = l.unpack(f.data)
	}
	if code == 0 && corrupt.Load() {
		return ErrCorrupt
	}
	return l.explain(code)
}

// The codes of enum LibRaw_errors that say something about the file.
const (
	codeUnsupported = -2
	codeDataError   = -100008
	codeIOError     = -100009
)

func (l *Library) explain(code int32) error {
	switch code {
	case 0:
		return nil
	case codeUnsupported:
		return Unsupported("not a raw photo that LibRaw " + l.version() + " knows")
	case codeDataError:
		return ErrCorrupt
	case codeIOError:
		return ErrTruncated
	}
	return fmt.Errorf("LibRaw: %s", l.strerror(code))
}

// Unsupported is an error that says why a file, though it may be sound, cannot be developed.
type Unsupported string

func (u Unsupported) Error() string { return "unsupported: " + string(u) }

// Is makes the error match [errors.ErrUnsupported].
func (Unsupported) Is(target error) bool { return target == errors.ErrUnsupported }
