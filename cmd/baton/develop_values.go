package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pixelbaton/baton/modules/photo"
)

// A signed number may be negative, which kong would take for a short flag.
type signed float64

func (s *signed) Decode(ctx *kong.DecodeContext) error {
	text := ctx.Scan.Pop().String()
	value, ok := parseFinite(text)
	if !ok {
		return fmt.Errorf("%q is not a number, such as 0.5 or -1", text)
	}
	*s = signed(value)
	return nil
}

// An exposure is stops, or auto with any stops after it.
type exposure photo.Exposure

func (e *exposure) Decode(ctx *kong.DecodeContext) error {
	text := ctx.Scan.Pop().String()
	rest, auto := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "auto")
	value, ok := parseFinite(rest)
	if !ok && (!auto || rest != "") {
		return fmt.Errorf("%q is not a number, such as 0.5 or -1, nor auto or auto+0.5", text)
	}
	*e = exposure{Stops: value, Auto: auto}
	return nil
}

type whiteBalance photo.Levels

func (w *whiteBalance) UnmarshalText(text []byte) error {
	word := strings.ToLower(strings.TrimSpace(string(text)))
	kelvin, ok := parseFinite(strings.TrimSuffix(word, "k"))
	switch {
	case word == "camera" || word == "daylight" || word == "auto":
		*w = whiteBalance{Balance: word}
	case ok && kelvin > 0:
		*w = whiteBalance{Temperature: kelvin}
	default:
		return fmt.Errorf("%q is not camera, daylight, auto or a temperature such as 5500", text)
	}
	return nil
}

type box photo.Resize

func (b *box) UnmarshalText(text []byte) error {
	across, down, both := strings.Cut(plainSize(text), "x")
	if !both {
		down = across
	}
	width, _ := strconv.Atoi(across)
	height, _ := strconv.Atoi(down)
	if width <= 0 || height <= 0 {
		return fmt.Errorf("%q is not a size in pixels, such as 2048 or 1920x1080", text)
	}
	*b = box{Width: width, Height: height}
	return nil
}

func plainSize(text []byte) string {
	return strings.NewReplacer("X", "x", "×", "x", " ", "").Replace(string(text))
}

// A cropping is a rectangle, as ImageMagick writes it, or a shape.
type cropping photo.Crop

var rectanglePattern = regexp.MustCompile(`^(\d+)x(\d+)\+(\d+)\+(\d+)$`)

func (c *cropping) UnmarshalText(text []byte) error {
	if across, down, ok := strings.Cut(plainSize(text), ":"); ok {
		width, _ := parseFinite(across)
		height, _ := parseFinite(down)
		if *c = (cropping{Aspect: width / height}); width > 0 && c.Aspect > 0 {
			return nil
		}
	} else if fields := rectanglePattern.FindStringSubmatch(plainSize(text)); fields != nil {
		for i, number := range []*int{&c.Width, &c.Height, &c.Left, &c.Top} {
			*number, _ = strconv.Atoi(fields[1+i]) // one too large is refused by its range
		}
		if c.Width > 0 && c.Height > 0 {
			return nil
		}
	}
	return fmt.Errorf("%q is neither a shape, such as 16:9, nor a size and its top left corner, such as 3000x2000+500+100", text)
}

type colourSpace photo.Profile

func (c *colourSpace) UnmarshalText(text []byte) error {
	switch strings.NewReplacer(" ", "", "-", "", "_", "").Replace(strings.ToLower(string(text))) {
	case "srgb":
		*c = colourSpace(photo.SRGB)
	case "p3", "displayp3":
		*c = colourSpace(photo.P3)
	default:
		return fmt.Errorf("%q is neither srgb nor p3", text)
	}
	return nil
}
