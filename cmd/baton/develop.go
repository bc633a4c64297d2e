package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

type developCommand struct {
	Inputs []string `arg:"" optional:"" name:"raw" help:"Raw photos, of any camera that LibRaw knows, or folders with them in or below."`
	Out    string   `short:"o" group:"Pictures" placeholder:"PATH" help:"A .jpg, .png, .tif or .ppm file, or a folder in which each picture takes its raw's name and subfolders."`
	pictureFlags

	Exposure      stops        `group:"Look" placeholder:"STOPS" help:"Brighten, or darken if negative."`
	WhiteBalance  whiteBalance `group:"Look" aliases:"wb" placeholder:"camera|daylight|KELVIN" help:"The light's colour. The default is the camera's choice."`
	Tint          stops        `group:"Look" placeholder:"STOPS" help:"Shift from green (-1) to magenta (1)."`
	Size          box          `group:"Look" placeholder:"PIXELS|WxH" help:"Shrink to this longest side, or to fit this box."`
	Linear        bool         `group:"Look" help:"Give linear 16-bit sRGB, unrotated and with no look, as dcraw -4 does."`
	PrintPipeline bool         `help:"Print the pipeline as a file for baton run, and develop nothing."`

	placeFlags
}

func (*developCommand) Help() string {
	return `Examples:

	baton develop IMG_0001.CR2 --out picture.jpg
	baton develop card --out pictures --name '{date}/{camera}-{name}' --skip-existing
	baton develop --exposure 0.5 --print-pipeline > mine.toml`
}

func (c *developCommand) Run(env *environment) error {
	preset, usual := photo.Default, picture.JPEG
	if c.Linear {
		preset, usual = photo.Linear, picture.TIFF
	}
	destination, err := c.destination(c.Out, usual)
	if err != nil {
		return err
	}
	format, _, err := destination.Resolve()
	if err != nil {
		return usageError{err}
	}
	choices, err := c.choices(format)
	if err != nil {
		return err
	}
	if c.PrintPipeline {
		return printPipeline(env, preset(choices))
	}
	return developAll(env, &c.placeFlags, preset(choices), c.Inputs, destination)
}

func (c *developCommand) choices(format picture.Format) (photo.Choices, error) {
	choices := photo.Choices{Levels: photo.Levels(c.WhiteBalance), Exposure: photo.Exposure{Stops: float64(c.Exposure)}}
	choices.Levels.Tint = float64(c.Tint)
	if c.Size != (box{}) {
		choices.Resize = new(photo.Resize(c.Size))
	}
	if format == picture.TIFF {
		choices.Depth = 16
	}
	if c.Linear && format == picture.JPEG {
		return choices, usagef("--linear needs 16 bits, and JPEG has 8: write .tif, .png or .ppm")
	}
	return choices, cmp.Or(
		checkFlag("--exposure", choices.Exposure, "stops"),
		checkFlag("--tint", choices.Levels, "tint"),
		checkFlag("--white-balance", choices.Levels, "temperature"),
		checkFlag("--size", photo.Resize(c.Size), "width", "height"),
	)
}

// checkFlag holds a flag to the declared range of the settings that it fills.
func checkFlag(flag string, module modules.Module, names ...string) error {
	value := reflect.ValueOf(module)
	for _, setting := range modules.SettingsOf(value.Type()) {
		if field := value.FieldByIndex(setting.Field.Index); slices.Contains(names, setting.Name) && !field.IsZero() {
			if err := setting.Check(field.Interface()); err != nil {
				return usagef("%s %w", flag, err)
			}
		}
	}
	return nil
}

// stops may be negative, which kong would take for a short flag.
type stops float64

func (s *stops) Decode(ctx *kong.DecodeContext) error {
	text := ctx.Scan.Pop().String()
	value, ok := parseFinite(text)
	if !ok {
		return fmt.Errorf("%q is not a number, such as 0.5 or -1", text)
	}
	*s = stops(value)
	return nil
}

type whiteBalance photo.Levels

func (w *whiteBalance) UnmarshalText(text []byte) error {
	word := strings.ToLower(strings.TrimSpace(string(text)))
	kelvin, ok := parseFinite(strings.TrimSuffix(word, "k"))
	switch {
	case word == "camera" || word == "daylight":
		*w = whiteBalance{Balance: word}
	case ok && kelvin > 0:
		*w = whiteBalance{Temperature: kelvin}
	default:
		return fmt.Errorf("%q is not camera, daylight or a temperature such as 5500", text)
	}
	return nil
}

type box photo.Resize

func (b *box) UnmarshalText(text []byte) error {
	across, down, both := strings.Cut(strings.NewReplacer("X", "x", "×", "x", " ", "").Replace(string(text)), "x")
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
