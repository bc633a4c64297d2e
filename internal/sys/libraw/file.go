package libraw

import (
	"image"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Samples is the active area of the sensor, in LibRaw's memory.
type Samples struct {
	Width, Height int
	Step          int // samples from one pixel to the next: 1, 3 or 4

	// Left and Top place the area in the image that the file stores, whose size is Stored.
	Left, Top int
	Stored    image.Point

	// PixelAspect is a pixel's width over its height.
	PixelAspect float64

	data  []uint16
	pitch int
}

// Row returns one row.
func (s Samples) Row(y int) []uint16 {
	return s.data[y*s.pitch:][:s.Width*s.Step]
}

// Samples returns the active area. It refuses sensors that need more than a crop to be developed.
func (f *File) Samples() (Samples, error) {
	if err := f.checkSensor(); err != nil {
		return Samples{}, err
	}
	held := at[buffers](f.data, f.library.layout.buffers)
	first, step := held.one, 1
	switch {
	case first != nil:
	case held.four != nil:
		first, step = held.four, 4
	case held.three != nil:
		first, step = held.three, 3
	default:
		return Samples{}, Unsupported("floating-point samples")
	}
	size := at[sizes](f.data, sizesOffset)
	top, left, pitch := int(size.top), int(size.left), int(size.pitch)/2
	s := Samples{
		Width:  min(int(size.width), int(size.rawWidth)-left),
		Height: min(int(size.height), int(size.rawHeight)-top),
		Step:   step, pitch: pitch,
		Left: left, Top: top, Stored: image.Pt(int(size.rawWidth), int(size.rawHeight)), PixelAspect: size.pixelAspect,
	}
	if s.Width <= 0 || s.Height <= 0 || (left+s.Width)*step > pitch {
		return Samples{}, ErrCorrupt
	}
	s.data = unsafe.Slice(first, pitch*int(size.rawHeight))[top*pitch+left*step:]
	return s, nil
}

func (f *File) checkSensor() error {
	camera := f.library.identity(f.data)
	decoder := f.library.decoderName(f.data)
	switch {
	case camera.foveon != 0:
		return Unsupported("a Foveon sensor")
	case camera.colours != 1 && camera.colours != 3:
		return Unsupported("a sensor with other colours than red, green and blue")
	case at[internals](f.data, f.library.layout.internals).fujiWidth != 0:
		return Unsupported("a diagonal Super CCD sensor")
	case strings.HasPrefix(decoder, "phase_one_load_raw"):
		return Unsupported("a Phase One file, which needs its maker's corrections")
	}
	return nil
}

// Mosaic reports whether each pixel has one of several colours.
func (f *File) Mosaic() bool {
	camera := f.library.identity(f.data)
	return camera.filters != 0 && camera.colours > 1
}

// Colour returns the colour of a pixel of a mosaic's active area: 0 red, 1 green, 2 blue, 3 the second green.
func (f *File) Colour(x, y int) int {
	return int(f.library.colour(f.data, int32(y), int32(x)))
}

// ZeroIsDead reports whether the camera marks its dead pixels with the value 0.
func (f *File) ZeroIsDead() bool {
	return at[internals](f.data, f.library.layout.internals).zeroIsBad != 0
}

// BlackPeriod returns the size of the pattern that Black repeats, apart from its dependence on colour.
func (f *File) BlackPeriod() (width, height int) {
	b := at[black](f.data, f.library.layout.black)
	if !b.hasPattern() {
		return 1, 1
	}
	return int(b.width), int(b.height)
}

// Black returns the black level of a colour at a pixel of the active area.
func (f *File) Black(x, y, colour int) uint32 {
	b := at[black](f.data, f.library.layout.black)
	level := b.common + b.byColour[colour]
	if b.hasPattern() {
		level += b.pattern[y%int(b.height)*int(b.width)+x%int(b.width)]
	}
	return level
}

func (b *black) hasPattern() bool {
	count := uint64(b.width) * uint64(b.height)
	return count > 0 && count <= uint64(len(b.pattern))
}

// Colorimetry is what a file and LibRaw's tables say of levels and colours.
type Colorimetry struct {
	White            int
	Camera, Daylight [3]float32 // multipliers, in any scale; not positive if unknown
	ToSRGB           [3][3]float32

	// GreyCard is a patch of the mosaic that older Canon cameras keep of a custom white balance, or zeros.
	GreyCard [8][8]uint16

	// Balanced says that the camera has multiplied the samples already, as in Nikon's small raws.
	Balanced bool
}

// Colorimetry returns the file's levels and colours.
func (f *File) Colorimetry() Colorimetry {
	l := f.library
	c := Colorimetry{
		White:    int(l.maximum(f.data)),
		GreyCard: *at[[8][8]uint16](f.data, l.layout.greyCard),
		Balanced: *at[int32](f.data, l.layout.balanced) != 0,
	}
	for i := range int32(3) {
		c.Camera[i] = l.cameraMultiplier(f.data, i)
		c.Daylight[i] = l.daylightMultiplier(f.data, i)
		for j := range int32(3) {
			c.ToSRGB[i][j] = l.toSRGB(f.data, i, j)
		}
	}
	return c
}

// A Shot says how a photo was taken. A zero field is unknown.
type Shot struct {
	Make, Model, Lens, Artist           string
	Taken                               time.Time // the camera's clock, as UTC
	ISO, Shutter, Aperture, FocalLength float32
	EquivalentLength                    float32 // the focal length that shows as much on 35 mm film
	Orientation                         int     // as in EXIF
}

// Shot returns how the photo was taken.
func (f *File) Shot() Shot {
	camera, s := f.library.identity(f.data), f.library.shot(f.data)
	return Shot{
		Make: text(camera.make[:]), Model: text(camera.model[:]),
		Lens: f.library.lens(f.data).describe(), Artist: text(s.artist[:]),
		Taken: f.clock(s.timestamp),
		ISO:   s.iso, Shutter: s.shutter, Aperture: s.aperture, FocalLength: s.focalLength,
		EquivalentLength: float32(f.library.lens(f.data).equivalent),
		Orientation:      orientation(at[sizes](f.data, sizesOffset).flip),
	}
}

// clock undoes LibRaw's reading of the camera's clock as local time. A CRW file holds plain seconds.
func (f *File) clock(timestamp int64) time.Time {
	if timestamp <= 0 {
		return time.Time{}
	}
	taken := time.Unix(timestamp, 0)
	if f.library.decoderName(f.data) == "canon_load_raw()" {
		return taken.UTC()
	}
	_, offset := taken.Zone()
	return taken.Add(time.Duration(offset) * time.Second).UTC()
}

// orientation translates LibRaw's flip: three bits, or for some cameras degrees.
func orientation(flip int32) int {
	switch (flip%360 + 360) % 360 {
	case 90:
		return 6
	case 180:
		return 3
	case 270:
		return 8
	}
	return [8]int{1, 2, 4, 3, 5, 8, 6, 7}[flip&7]
}

func text(field []byte) string {
	return strings.TrimSpace(unix.ByteSliceToString(field))
}
