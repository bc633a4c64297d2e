package picture

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/messages"
)

// onePage is the pager of a format that the standard library decodes.
type onePage func(content io.ReaderAt, size int64) (decoder, error)

func (parse onePage) next(content io.ReaderAt, size int64) (decoder, bool, error) {
	d, err := parse(content, size)
	return d, false, err
}

func parsePNG(content io.ReaderAt, size int64) (decoder, error) {
	const depthAt, greatestRatio = 24, 1032 // of deflate
	config, err := png.DecodeConfig(stream(content, size))
	if err != nil {
		return decoder{}, classify(err)
	}
	var header [depthAt + 2]byte
	if err := input.ReadAt(content, header[:], 0); err != nil {
		return decoder{}, err
	}
	if string(header[12:16]) != "IHDR" {
		return decoder{}, errors.New("its first chunk is not its header")
	}
	depth, channels, sample := int(header[depthAt]), 1, messages.Uint8
	for count, colourType := range pngColourTypes {
		if colourType == header[depthAt+1] {
			channels = count
		}
	}
	if depth == 16 {
		sample = messages.Uint16
	}
	mostPixels := size * 8 * greatestRatio / int64(depth*channels)
	if palette, ok := config.ColorModel.(color.Palette); ok {
		channels = paletteChannels(palette)
	}
	return standardDecoder(describe(config.Width, config.Height, channels, sample), size, mostPixels, png.Decode)
}

func parseJPEG(content io.ReaderAt, size int64) (decoder, error) {
	const pixelsInBit = 8 * 8
	config, err := jpeg.DecodeConfig(stream(content, size))
	if err != nil {
		return decoder{}, classify(err)
	}
	channels := 3
	if config.ColorModel == color.GrayModel {
		channels = 1
	}
	return standardDecoder(describe(config.Width, config.Height, channels, messages.Uint8), size, size*8*pixelsInBit, jpeg.Decode)
}

// standardDecoder refuses more pixels than the file's bytes could hold.
func standardDecoder(m messages.Image, size, mostPixels int64, decode func(io.Reader) (image.Image, error)) (decoder, error) {
	if err := checkSize(uint64(m.Width), uint64(m.Height)); err != nil {
		return decoder{}, err
	}
	if int64(m.Width*m.Height) > mostPixels {
		return decoder{}, fmt.Errorf("it claims %d rows of %d pixels in %d bytes", m.Height, m.Width, size)
	}
	if m.FrameBytes() > maxWholeBytes {
		return decoder{}, input.Limitation("%v is over the limit of %d GiB for PNG and JPEG, which are decoded whole; TIFF and .npy are not", m, maxWholeBytes>>30)
	}
	return decoder{image: m, compressed: true, decode: func(buffer []byte, r request) error {
		decoded, err := decode(stream(r.content, size))
		if err != nil {
			return classify(err)
		}
		_, grey := decoded.(*image.Gray)
		if decoded.Bounds() != m.Region || grey && m.PixelBytes() != 1 {
			return errors.New("its pixels are not those that its header describes")
		}
		(&Picture{Image: m, Pixels: buffer}).copyImage(decoded)
		return nil
	}}, nil
}

func stream(content io.ReaderAt, size int64) io.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(content, 0, size), int(min(size, 1<<16)))
}

// classify tells a JPEG of a rare kind from a damaged one. Every valid kind of PNG is read.
func classify(err error) error {
	if _, rare := errors.AsType[jpeg.UnsupportedError](err); rare {
		return input.Limitation("%w", err)
	}
	return err
}
