package photo

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/levels"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Levels subtracts a raw photo's black level and applies its white balance. The sensor's white
// becomes 1 in the colour that is amplified least, and more in the others.
type Levels struct {
	Balance     string  `toml:"balance" help:"White balance: as the camera chose, for daylight, or so that the scene's typical colour is grey." enum:"camera,daylight,auto" default:"camera"`
	Temperature float64 `toml:"temperature" help:"Colour temperature of the light, in kelvin, in place of balance." min:"2000" max:"15000"`
	Tint        float64 `toml:"tint" help:"Shift from green towards magenta, in stops." min:"-1" max:"1"`
	Unrecorded  string  `toml:"unrecorded" help:"What stands for the camera's choice in a file that records none: daylight, or dcraw's mean of the scene." enum:"daylight,mean" default:"daylight"`
}

// Traits implements the engine's optional method.
func (Levels) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// Output implements [modules.Module].
func (l Levels) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(l, counts, inputs)
	if err != nil {
		return output, err
	}
	meta := metaOf(output)
	if err := checkSensor(meta.Camera, output.Channels); err != nil {
		return output, err
	}
	gains, err := l.balance(meta)
	meta.balance, meta.sensor = [3]float32{gains[raw.Red], min(gains[raw.Green], gains[secondGreen]), gains[raw.Blue]}, output.Bounds().Size()
	output.Sample, output.Meta = messages.Float32, meta
	return output, err
}

func checkSensor(camera *raw.Meta, channels int) error {
	black, pattern := &camera.Black, &camera.Pattern
	switch {
	case black.Width < 1 || black.Height < 1 || black.Channels != channels || len(black.Values) != black.Width*black.Height*channels:
		return errors.New("the black levels do not fit the picture")
	case !(camera.White >= slices.Min(black.Values)+1):
		return fmt.Errorf("the white level, %g, is not above the black level", camera.White)
	case channels == 1 && (pattern.Height < 1 || pixel.Period%pattern.Width != 0 || pixel.Period%pattern.Height != 0):
		return fmt.Errorf("%w: a colour filter of %d×%d", errors.ErrUnsupported, pattern.Width, pattern.Height)
	}
	return nil
}

// mostImbalance bounds the ratio of two colours' multipliers.
const mostImbalance = 1000

const secondGreen = 3

// balance returns the multipliers in the order of [raw.Scene], of which the least is 1.
func (l Levels) balance(meta Meta) (gains [4]float32, err error) {
	camera, method := meta.Camera, modules.WithDefaults(l).Balance
	colours := camera.DaylightBalance
	if l.Temperature != 0 {
		fromXYZ := meta.toXYZ().inverse()
		daylight, light := fromXYZ.apply(blackBody(6504)), fromXYZ.apply(blackBody(l.Temperature))
		for c := range colours {
			// A very warm light can fall outside what the camera's matrix describes.
			colours[c] /= float32(max(light[c]/daylight[c], 0.05))
		}
	} else if method != "daylight" {
		colours = camera.CameraBalance
	}
	gains = [4]float32{colours[raw.Red], colours[raw.Green], colours[raw.Blue], colours[raw.Green]}
	var measured [4]float32
	if method == "auto" {
		measured = typicalBalance(camera.Scene.Patches)
	} else if method == "camera" && l.Unrecorded == "mean" {
		measured = camera.Scene.Balance
	}
	if l.Temperature == 0 && isUsable(measured) {
		gains = measured
	}
	gains[raw.Green] *= float32(math.Exp2(-l.Tint))
	gains[secondGreen] *= float32(math.Exp2(-l.Tint))
	if !isUsable(gains) {
		return gains, fmt.Errorf("the white balance %v is unusable", gains[:secondGreen])
	}
	least := slices.Min(gains[:])
	return [4]float32{gains[0] / least, gains[1] / least, gains[2] / least, gains[3] / least}, nil
}

func isUsable(gains [4]float32) bool {
	least := slices.Min(gains[:])
	return least > 0 && slices.Max(gains[:])/least <= mostImbalance
}

// blackBody returns the XYZ of a glowing body, by Krystek's approximation (1985).
func blackBody(kelvin float64) [3]float64 {
	u := (0.860117757 + 1.54118254e-4*kelvin + 1.28641212e-7*kelvin*kelvin) / (1 + 8.42420235e-4*kelvin + 7.08145163e-7*kelvin*kelvin)
	v := (0.317398726 + 4.22806245e-5*kelvin + 4.20481691e-8*kelvin*kelvin) / (1 - 2.89741816e-5*kelvin + 1.61456053e-7*kelvin*kelvin)
	return chromaticity(3*u/(2*u-8*v+4), 2*v/(2*u-8*v+4))
}

// Plan implements [modules.Module].
func (l Levels) Plan(step *modules.Step) error {
	meta, channels := metaOf(step.Output.Image), step.Output.Channels
	black, pattern := &meta.Camera.Black, &meta.Camera.Pattern
	across, down := commonPeriod(black.Width, pattern.Width), commonPeriod(black.Height, pattern.Height)
	span := meta.Camera.White - slices.Min(black.Values)
	gains, _ := l.balance(meta) // Output has checked
	cells := make([]levels.Cell, across*down*channels)
	for i := range cells {
		x, y, channel := i/channels%across, i/channels/across, i%channels
		site := channel
		if channels == 1 {
			site = pattern.Site(x, y)
		}
		cells[i] = levels.Cell{Black: black.At(x, y, channel), Gain: gains[site] / span}
	}
	params := &levels.Params{Geometry: stepGeometry(step), Channels: int32(channels), CellsAcross: int32(across), CellsDown: int32(down)}
	step.Launch(levels.Kernel, params, step.Inputs[0], step.Output, step.Constant(kernels.AsBytes(cells)))
	return nil
}

func commonPeriod(a, b int) int {
	period := a
	for b > 0 && period%b != 0 {
		period += a
	}
	return period
}
