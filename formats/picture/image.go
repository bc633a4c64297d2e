package picture

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// FromImage returns an Untagged copy of an image, with its corner at 0,0. Grey stays grey, and NRGBA and NRGBA64 keep their
// alpha; other types have one only if they are not opaque. Samples are uint8 for the standard types of 8 bits, and else uint16.
func FromImage(from image.Image) *Picture {
	channels, sample := 4, messages.Uint8
	if o, ok := from.(interface{ Opaque() bool }); ok && o.Opaque() {
		channels = 3
	}
	switch model := from.ColorModel(); model {
	case color.GrayModel:
		channels = 1
	case color.Gray16Model:
		channels, sample = 1, messages.Uint16
	case color.NRGBAModel:
		channels = 4
	case color.NRGBA64Model:
		channels, sample = 4, messages.Uint16
	case color.RGBAModel, color.YCbCrModel, color.NYCbCrAModel, color.CMYKModel, color.AlphaModel:
	default:
		if palette, ok := model.(color.Palette); ok {
			channels = paletteChannels(palette)
		} else {
			sample = messages.Uint16
		}
	}
	m := describe(from.Bounds().Dx(), from.Bounds().Dy(), channels, sample)
	p := &Picture{Image: m, Pixels: make([]byte, m.FrameBytes()), Untagged: true}
	if !from.Bounds().Empty() {
		p.copyImage(from)
	}
	return p
}

func paletteChannels(palette color.Palette) int {
	colours, alpha := 1, 0
	for _, entry := range palette {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		if c.R != c.G || c.G != c.B {
			colours = 3
		}
		if c.A != math.MaxUint8 {
			alpha = 1
		}
	}
	return colours + alpha
}

// copyImage fills the picture from an image of its size.
func (p *Picture) copyImage(from image.Image) {
	element, channels := elementOf(p.Image.Sample), p.Image.Channels
	row, given := p.rowsOf(from)
	for y := range p.height() {
		to, samples := p.rows(y, y+1), row(from.Bounds().Min.Y+y)
		switch {
		case given == channels:
			copy(to, samples)
		case channels == 3 && element.Bytes == 1: // the usual case, in one pass
			for rest := to; len(rest) >= 3 && len(samples) >= 4; rest, samples = rest[3:], samples[4:] {
				rest[0], rest[1], rest[2] = samples[0], samples[1], samples[2]
			}
		default:
			for c, source := range placesInRGBA[channels] {
				element.CopyStrided(to[c*element.Bytes:], channels, samples[source*element.Bytes:], given, p.width())
			}
		}
		element.Swap(to)
	}
}

// placesInRGBA is by the number of channels.
var placesInRGBA = [...][]int{1: {0}, 2: {0, 3}, 3: {0, 1, 2}}

// rowsOf gives an image's rows with the picture's type of sample, big-endian, as grey or as straight RGBA.
func (p *Picture) rowsOf(from image.Image) (row func(y int) []byte, channels int) {
	bounds := from.Bounds()
	stored := func(pixels []byte, stride int) func(int) []byte {
		return func(y int) []byte { return pixels[(y-bounds.Min.Y)*stride:] }
	}
	line, opaque := image.Rect(0, 0, bounds.Dx(), 1), p.Image.Channels == 3
	drawn := func(onto draw.Image, pixels []byte) func(int) []byte {
		return func(y int) []byte {
			draw.Draw(onto, line, from, image.Pt(bounds.Min.X, y), draw.Src)
			return pixels
		}
	}
	switch from := from.(type) {
	case *image.Gray:
		return stored(from.Pix, from.Stride), 1
	case *image.Gray16:
		return stored(from.Pix, from.Stride), 1
	case *image.NRGBA:
		return stored(from.Pix, from.Stride), 4
	case *image.NRGBA64:
		return stored(from.Pix, from.Stride), 4
	case *image.RGBA:
		if opaque {
			return stored(from.Pix, from.Stride), 4
		}
	case *image.RGBA64:
		if opaque {
			return stored(from.Pix, from.Stride), 4
		}
	case *image.Paletted:
		return paletteRows(from), 4
	}
	switch {
	case p.Image.Sample == messages.Uint16:
		onto := image.NewNRGBA64(line)
		return drawn(onto, onto.Pix), 4
	case opaque: // for which YCbCr and CMYK have fast paths
		onto := image.NewRGBA(line)
		return drawn(onto, onto.Pix), 4
	}
	onto := image.NewNRGBA(line)
	return drawn(onto, onto.Pix), 4
}

func paletteRows(from *image.Paletted) func(y int) []byte {
	var table [256]color.NRGBA
	for i, entry := range from.Palette[:min(len(from.Palette), len(table))] {
		table[i] = color.NRGBAModel.Convert(entry).(color.NRGBA)
	}
	row := make([]color.NRGBA, from.Rect.Dx())
	return func(y int) []byte {
		for x, index := range from.Pix[from.PixOffset(from.Rect.Min.X, y):][:len(row)] {
			row[x] = table[index]
		}
		return kernels.AsBytes(row)
	}
}

// ToImage returns a copy of the picture's Region: Gray, RGBA, or NRGBA if it has alpha, or their 16-bit kin for all
// but uint8. Floats run from 0 for black to 1 for white. Integers keep their values, and must fit uint16.
func (p *Picture) ToImage() (image.Image, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	p, err := p.plain()
	if err != nil {
		return nil, err
	}
	element, channels, bounds := elementOf(p.Image.Sample), p.Image.Channels, p.Image.Region
	sources := [...][]int{1: {0}, 2: {0, 0, 0, 1}, 3: {0, 1, 2}, 4: {0, 1, 2, 3}}[channels]
	made := 4
	if channels == 1 {
		made = 1
	}
	stride := p.width() * made * element.Bytes
	pixels := make([]byte, p.height()*stride)
	for y := range p.height() {
		row := pixels[y*stride:][:stride]
		if channels == 3 {
			for i := range row {
				row[i] = math.MaxUint8 // what stays is alpha
			}
		}
		for c, source := range sources {
			element.CopyStrided(row[c*element.Bytes:], made, p.rows(y, y+1)[source*element.Bytes:], channels, p.width())
		}
		element.Swap(row)
	}
	switch deep := element.Bytes == 2; {
	case channels == 1 && deep:
		return &image.Gray16{Pix: pixels, Stride: stride, Rect: bounds}, nil
	case channels == 1:
		return &image.Gray{Pix: pixels, Stride: stride, Rect: bounds}, nil
	case channels == 3 && deep:
		return &image.RGBA64{Pix: pixels, Stride: stride, Rect: bounds}, nil
	case channels == 3:
		return &image.RGBA{Pix: pixels, Stride: stride, Rect: bounds}, nil
	case deep:
		return &image.NRGBA64{Pix: pixels, Stride: stride, Rect: bounds}, nil
	}
	return &image.NRGBA{Pix: pixels, Stride: stride, Rect: bounds}, nil
}
