// Package plain has what the modules of several packages need in order to take any picture.
package plain

import (
	"fmt"

	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// MaxChannels is the most that a picture may have.
const MaxChannels = 4

// MaxSide is a side that the kernels' coordinates still count exactly.
const MaxSide = 1 << 20

// Validate is a module's own Validate, if it has rules beyond its tags.
func Validate(settings any) error {
	if own, ok := settings.(interface{ Validate() error }); ok {
		return own.Validate()
	}
	return modules.CheckSettings(settings)
}

// Like checks a module's settings and that it has so many pictures as inputs, and returns a picture like the first.
func Like(settings any, inputs []modules.Image, count int) (modules.Image, error) {
	if len(inputs) != count {
		return modules.Image{}, fmt.Errorf("takes %s, and has %d", [...]string{1: "one input", "two inputs"}[count], len(inputs))
	}
	for _, input := range inputs {
		switch {
		case input.Packed > 0 && input.Record == nil:
			return input, fmt.Errorf("takes a picture, and its input is %v: put preprocess before it", input)
		case input.Packed > 0 || input.Bounds().Empty() || input.Channels < 1 || input.Channels > MaxChannels || max(input.Width, input.Height) > MaxSide:
			return input, fmt.Errorf("takes a picture of 1 to %d channels and at most %d pixels a side, and its input is %v", MaxChannels, MaxSide, input)
		case input.Bounds() != inputs[0].Bounds():
			return input, fmt.Errorf("takes pictures of one size, not %d×%d and %d×%d", inputs[0].Width, inputs[0].Height, input.Width, input.Height)
		}
	}
	return inputs[0], Validate(settings)
}

// Mixed returns the type of a weighted sum of samples. It is float32 for integers that no float can count.
func Mixed(sample messages.Sample) messages.Sample {
	if sample.Bytes() == 4 {
		return messages.Float32
	}
	return sample
}

// Moved returns a picture of another size or with its pixels in other places. It has no colour filter or
// detector's geometry any more.
func Moved(picture modules.Image, width, height int) (modules.Image, error) {
	if picture.Width, picture.Height = width, height; max(width, height) > MaxSide {
		return picture, fmt.Errorf("would make a picture of %d×%d, and no side may exceed %d", width, height, MaxSide)
	}
	switch picture.Meta.(type) {
	case messages.Marker:
		picture.Meta = marks{}
	case Mask:
		picture.Meta = Mask{Moved: true}
	}
	if picture.Space == messages.Raw {
		picture.Space, picture.Meta = messages.NoSpace, nil
	}
	return picture, nil
}

// marks is what is left of a detector frame's Meta.
type marks struct{}

func (marks) MarksPixels() {}
func (m marks) Shape() any { return m }

// Mask is the Meta of a picture that says which pixels of another are chosen. If it is Moved, they are no
// longer in the same places.
type Mask struct{ Moved bool }

// Shape implements [messages.Shaper].
func (m Mask) Shape() any { return m }

// White returns the sample of full brightness. That of floats and of 32-bit counts is 1.
func White(sample messages.Sample) float64 {
	if sample.Bytes() == 4 {
		return 1
	}
	_, greatest := raster.Sample(sample).Range()
	return greatest
}
