package photo

import (
	"cmp"
	"image"
	"strings"

	"github.com/pixelbaton/baton/internal/sys/lensfun"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Lens undoes distortion, lateral colour and vignetting, as a DNG's opcodes say or else by Lensfun's
// database. It comes while the picture is in the camera's colours, and before [Frame] and [Orient].
// A lens that is not found is left uncorrected, and named in [Meta.Notices].
type Lens struct {
	Name        string  `toml:"name" help:"The lens in Lensfun's database: auto for the one that the file names, or none." default:"auto"`
	FocalLength float64 `toml:"focal_length" help:"In millimetres, in place of the file's." min:"0.5" max:"5000"`
	Aperture    float64 `toml:"aperture" help:"The f-number, in place of the file's." min:"0.5" max:"128"`
	Rectilinear bool    `toml:"rectilinear" help:"Make a fisheye's lines straight, which cuts off much of its view."`
}

// Traits implements the engine's optional method.
func (Lens) Traits() modules.Traits { return modules.Traits{Tiles: true, Space: messages.RGB} }

// Output implements [modules.Module].
func (l Lens) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := asOnSensor(l, inputs)
	if err != nil {
		return output, err
	}
	_, notice := l.optics(output)
	meta := metaOf(output).noting(notice)
	output.Meta = meta
	return output, checkGains(meta.corrections().LateGains)
}

// Needs implements [modules.Mapper].
func (l Lens) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	if o, _ := l.optics(inputs[0]); o.corrects() {
		return warpingOf(o).needs(region)
	}
	return []image.Rectangle{region}
}

func (l Lens) isIdle(input modules.Image) bool {
	o, _ := l.optics(input)
	return !o.corrects() && len(metaOf(input).corrections().LateGains) == 0
}

// Plan implements [modules.Module].
func (l Lens) Plan(step *modules.Step) (err error) {
	if o, _ := l.optics(step.Inputs[0].Image); o.corrects() {
		warpingOf(o).plan(step)
	} else {
		err = copyInput(step)
	}
	shade(step, metaOf(step.Output.Image).corrections().LateGains)
	return err
}

// optics leaves to Lensfun only what the file does not correct itself.
func (l Lens) optics(picture modules.Image) (o optics, notice string) {
	meta := metaOf(picture)
	own := meta.corrections()
	o.picture = picture.Bounds().Size()
	if o.warps = own.Warp != nil; o.warps {
		o.warp = *own.Warp
	}
	shaded := len(own.Gains)+len(own.LateGains) > 0
	shot := l.shot(meta)
	switch {
	case shot.Make == "" && shot.Model == "" && shot.Lens == "":
		return o, ""
	case o.warps && shaded && !shot.Named:
		return o, ""
	}
	frame, size := framing(picture)
	shot.Width, shot.Height = size.X, size.Y
	found, err := lensfun.Find(shot)
	switch {
	case err != nil && o.warps && !shot.Named:
		return o, ""
	case err != nil:
		return o, "lens not corrected: " + err.Error()
	case o.warps && shot.Named:
		notice = "lens corrected as the file says, which goes before Lensfun's " + found.Lens
	}
	o.shot, o.frame, o.distorts, o.shades = shot, frame, found.Distorts && !o.warps, found.Shades && !shaded
	return o, notice
}

func (l Lens) shot(meta Meta) (shot lensfun.Shot) {
	if strings.EqualFold(l.Name, "none") {
		return shot
	}
	if meta.Camera != nil {
		f := meta.Camera.Facts
		shot = lensfun.Shot{Make: f.Make, Model: f.Model, Lens: f.Lens, FocalLength: f.FocalLength, Aperture: f.FNumber}
		shot.EquivalentLength = meta.Camera.Corrections.EquivalentLength
	}
	if shot.Named = l.Name != "" && !strings.EqualFold(l.Name, "auto"); shot.Named {
		shot.Lens = l.Name
	}
	usable := func(value float64) float64 { return float64(pixel.Clamp(float32(value), 0, pixel.Limit)) } // NaN finds nothing in a map
	shot.FocalLength, shot.Aperture = usable(cmp.Or(l.FocalLength, shot.FocalLength)), usable(cmp.Or(l.Aperture, shot.Aperture))
	shot.Rectilinear = l.Rectilinear
	return shot
}
