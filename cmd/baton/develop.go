package main

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

type developCommand struct {
	Inputs []string `arg:"" optional:"" name:"raw" help:"Raw photos, of any camera that LibRaw knows, or folders with them in or below."`
	Out    string   `short:"o" group:"Pictures" placeholder:"PATH" help:"A .jpg, .png, .tif or .ppm file, or a folder in which each picture takes its raw's name and subfolders."`
	pictureFlags

	Exposure      exposure     `group:"Look" placeholder:"STOPS|auto" help:"Brighten, or darken if negative. auto follows the scene, and auto+0.5 goes on from there."`
	WhiteBalance  whiteBalance `group:"Look" aliases:"wb" placeholder:"camera|daylight|auto|KELVIN" help:"The light's colour. The default is the camera's choice."`
	Tint          signed       `group:"Look" placeholder:"STOPS" help:"Shift from green (-1) to magenta (1)."`
	Lens          string       `group:"Look" placeholder:"NAME|none" help:"The lens in Lensfun's database. The default is the one that the raw names."`
	Straighten    signed       `group:"Look" placeholder:"DEGREES" help:"Turn clockwise, from -45 to 45, and cut off the empty corners."`
	Crop          cropping     `group:"Look" placeholder:"W:H|WxH+X+Y" help:"Keep the middle in this shape, or this rectangle."`
	Size          box          `group:"Look" placeholder:"PIXELS|WxH" help:"Shrink to this longest side, or to fit this box."`
	ColourSpace   colourSpace  `group:"Look" aliases:"color-space" placeholder:"srgb|p3" help:"sRGB, which is the default, or Display P3."`
	Linear        bool         `group:"Look" help:"Give linear 16-bit pixels, unrotated and with no look or correction, as dcraw -4 does."`
	PrintPipeline bool         `help:"Print the pipeline as a file for baton run, and develop nothing."`

	placeFlags
}

func (*developCommand) Help() string {
	return `Examples:

	baton develop IMG_0001.CR2 --out picture.jpg
	baton develop card --out pictures --name '{date}/{camera}-{name}' --skip-existing
	baton develop dark.NEF --out picture.jpg --exposure auto --straighten -1.5 --crop 16:9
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
	choices := photo.Choices{
		Levels: photo.Levels(c.WhiteBalance), Lens: photo.Lens{Name: strings.TrimSpace(c.Lens)}, Straighten: photo.Straighten{Degrees: float64(c.Straighten)},
		Crop: photo.Crop(c.Crop), Exposure: photo.Exposure(c.Exposure), Profile: photo.Profile(c.ColourSpace),
	}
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
		checkFlag("--straighten", choices.Straighten, "degrees"),
		checkFlag("--crop", choices.Crop, "left", "top", "width", "height", "aspect"),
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
