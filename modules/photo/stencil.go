package photo

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"os"

	"github.com/pixelbaton/baton/messages"
)

// A Stencil is a grey picture for a [Mask]. In a pipeline file it is the path of a PNG or JPEG file.
type Stencil struct {
	path          string
	width, height int
	table         *messages.Table
}

// mostStencilPixels is above the size of any camera's picture.
const mostStencilPixels = 1 << 28

// NewStencil copies a picture, in grey. What is transparent counts as black.
func NewStencil(picture image.Image) *Stencil {
	bounds := picture.Bounds()
	if bounds.Empty() {
		return new(Stencil)
	}
	grey := image.NewGray(bounds)
	draw.Draw(grey, bounds, picture, bounds.Min, draw.Src)
	return &Stencil{width: bounds.Dx(), height: bounds.Dy(), table: messages.NewTable(grey.Pix)}
}

// UnmarshalText reads the file at a path.
func (s *Stencil) UnmarshalText(path []byte) error {
	data, err := os.ReadFile(string(path))
	if err != nil {
		return err
	}
	picture, err := decodeStencil(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	*s = *NewStencil(picture)
	s.path = string(path)
	return nil
}

func decodeStencil(data []byte) (image.Image, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("is not a PNG or JPEG picture: %w", err)
	}
	if size.Width*size.Height > mostStencilPixels {
		return nil, fmt.Errorf("is %d×%d, and a mask has at most %d pixels", size.Width, size.Height, mostStencilPixels)
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	return picture, err
}

// MarshalText returns the path that the stencil was read from.
func (s *Stencil) MarshalText() ([]byte, error) {
	if s.path == "" {
		return nil, errors.New("this mask's image is not from a file")
	}
	return []byte(s.path), nil
}
