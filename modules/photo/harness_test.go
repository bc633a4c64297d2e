package photo_test

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// A picture is an image and the bytes of its region.
type picture struct {
	modules.Image
	data []byte
}

func blank(description modules.Image) picture {
	description.Frames = 1
	if description.Region.Empty() {
		description.Region = description.Bounds()
	}
	return picture{description, make([]byte, description.Bytes())}
}

func (p picture) index(x, y, channel int) int {
	return ((y-p.Region.Min.Y)*p.Region.Dx()+x-p.Region.Min.X)*p.Channels + channel
}

func (p picture) at(x, y, channel int) float64 {
	switch i := p.index(x, y, channel); p.Sample {
	case messages.Uint8:
		return float64(p.data[i])
	case messages.Uint16:
		return float64(kernels.View[uint16](p.data)[i])
	default:
		return float64(kernels.View[float32](p.data)[i])
	}
}

func (p picture) colour(x, y int) [3]float64 {
	return [3]float64{p.at(x, y, 0), p.at(x, y, 1), p.at(x, y, 2)}
}

// clamped is at, with the picture's edge going on for ever.
func (p picture) clamped(x, y, channel int) float64 {
	return p.at(min(max(x, 0), p.Width-1), min(max(y, 0), p.Height-1), channel)
}

func (p picture) each(visit func(x, y, channel int)) {
	for y := p.Region.Min.Y; y < p.Region.Max.Y; y++ {
		for x := p.Region.Min.X; x < p.Region.Max.X; x++ {
			for channel := range p.Channels {
				visit(x, y, channel)
			}
		}
	}
}

// A field gives a sample's value.
type field func(x, y, channel int) float64

func (p picture) filled(value field) picture {
	p.each(func(x, y, channel int) {
		if i := p.index(x, y, channel); p.Sample == messages.Uint16 {
			kernels.View[uint16](p.data)[i] = uint16(min(max(math.Round(value(x, y, channel)), 0), 65535))
		} else {
			kernels.View[float32](p.data)[i] = float32(value(x, y, channel))
		}
	})
	return p
}

func (p picture) cut(region image.Rectangle) picture {
	part := p.Image
	part.Region = region
	cut := blank(part)
	for y := region.Min.Y; y < region.Max.Y; y++ {
		copy(cut.data[int64(y-region.Min.Y)*cut.RowBytes():][:cut.RowBytes()], p.data[p.index(region.Min.X, y, 0)*p.Sample.Bytes():])
	}
	return cut
}

func (p picture) batch(name string) *messages.Batch {
	return &messages.Batch{Name: name, Image: p.Image, Data: p.data}
}

func coloured(space messages.Space, width, height int, value field) picture {
	return blank(modules.Image{Sample: messages.Float32, Channels: 3, Space: space, Width: width, Height: height, Meta: photo.Meta{}}).filled(value)
}

func flat(space messages.Space, colour [3]float64) picture {
	return coloured(space, 3, 2, func(_, _, channel int) float64 { return colour[channel] })
}

// pattern reads a colour filter from rows of the letters R, G and B.
func pattern(rows ...string) (p raw.Pattern) {
	for y, row := range rows {
		p.Width, p.Height = len(row), len(rows)
		for x := range row {
			p.Colours[y][x] = uint8(bytes.IndexByte([]byte("RGB"), row[x]))
		}
	}
	return p
}

var sensors = map[string]raw.Pattern{
	"RGGB": pattern("RG", "GB"), "BGGR": pattern("BG", "GR"), "GRBG": pattern("GR", "BG"), "GBRG": pattern("GB", "RG"),
	"X-Trans": pattern("GGRGGB", "GGBGGR", "BRGRBG", "GGBGGR", "GGRGGB", "RBGBRG"),
	"linear":  {},
}

// plainCamera returns a camera that sees sRGB, with no black level and nothing to balance.
func plainCamera(sensor string) *raw.Meta {
	camera := &raw.Meta{
		Pattern: sensors[sensor], Black: raw.Levels{Width: 1, Height: 1, Channels: 1, Values: []float32{0}}, White: 65535,
		CameraBalance: [3]float32{1, 1, 1}, DaylightBalance: [3]float32{1, 1, 1},
		ToSRGB: [3][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, Orientation: 1,
	}
	if sensor == "linear" {
		camera.Black = raw.Levels{Width: 1, Height: 1, Channels: 3, Values: []float32{0, 0, 0}}
	}
	return camera
}

// usualCamera returns a camera with values like a real one's, held on its side.
func usualCamera(sensor string) *raw.Meta {
	camera := plainCamera(sensor)
	camera.Black = raw.Levels{Width: 2, Height: 2, Channels: 1, Values: []float32{512, 520, 516, 530}}
	if sensor == "linear" {
		camera.Black = raw.Levels{Width: 1, Height: 1, Channels: 3, Values: []float32{520, 512, 530}}
	}
	camera.White, camera.Orientation = 16383, 6
	camera.CameraBalance, camera.DaylightBalance = [3]float32{2.1, 1, 1.6}, [3]float32{2.4, 1, 1.3}
	camera.ToSRGB = [3][3]float32{{1.7, -0.6, -0.1}, {-0.2, 1.6, -0.4}, {0.05, -0.55, 1.5}}
	return camera
}

// flawedCamera is usualCamera with every correction that a DNG can ask for.
func flawedCamera(sensor string, width, height int) *raw.Meta {
	camera, w, h := usualCamera(sensor), float64(width), float64(height)
	gains := func(area image.Rectangle, pitch, channels int) raw.GainMap {
		points := raw.Levels{Width: 5, Height: 4, Channels: channels}
		for i := range 20 * channels {
			points.Values = append(points.Values, float32(0.8+noise(i, pitch, 0)))
		}
		return raw.GainMap{Area: area, Pitch: image.Pt(pitch, pitch), Origin: [2]float64{3.5, -2}, Spacing: [2]float64{w / 5, h / 3}, Points: points}
	}
	camera.Corrections = raw.Corrections{
		BadCount: new(uint16(16383)), BadAreas: []image.Rectangle{image.Rect(9, 0, 10, height), image.Rect(20, 5, 90, 85), image.Rect(0, 0, 1, 1)},
		Gains:     []raw.GainMap{gains(image.Rect(-1, 1, width, height), 2, 1), gains(image.Rect(4, 3, width-9, height+5), 1, 3)},
		LateGains: []raw.GainMap{gains(image.Rect(0, 0, width, height), 1, 1)},
		Warp: &raw.Warp{
			Centre: [2]float64{0.45 * w, 0.52 * h}, Radius: [2]float64{0.7 * w, 0.7 * w},
			Radial: [3][4]float64{{1.02, -0.1, 0.02}, {1, -0.1}, {0.99, 0.15, 0, -0.02}}, Tangential: [3][2]float64{{0.01, -0.004}},
		},
		Crop: image.Rect(3, 2, width-4, height-1), Scale: [2]float64{1.25, 1}, Exposure: 0.3, Noise: 1e-3,
	}
	return camera
}

// zoomLens has all three calibrations in Lensfun's database.
const zoomLens = "Canon EF-S 18-55mm f/3.5-5.6 IS II"

// spotted dims a scene, and adds hot photosites.
func spotted(scene field) field {
	return func(x, y, channel int) float64 {
		if noise(x, y, 7) < 0.01 {
			return 1
		}
		return 0.1 * scene(x, y, channel)
	}
}

func colourAt(camera *raw.Meta, x, y, channel int) int {
	if camera.Pattern.Width == 0 {
		return channel
	}
	return camera.Pattern.At(x, y)
}

// shoot returns what a camera records of a scene in its own, balanced colours.
func shoot(camera *raw.Meta, width, height int, scene field) picture {
	sensor := modules.Image{Sample: messages.Uint16, Channels: camera.Black.Channels, Space: messages.Raw, Width: width, Height: height, Meta: camera}
	return blank(sensor).filled(func(x, y, channel int) float64 {
		colour, black, white := colourAt(camera, x, y, channel), float64(camera.Black.At(x, y, channel)), float64(camera.White)
		return min(black+scene(x, y, colour)/float64(camera.CameraBalance[colour])*(white-black), white)
	})
}

// busy is a scene of diagonal lines, noise, and areas that are black or too bright.
func busy(x, y, channel int) float64 {
	light := 0.3 + 0.25*math.Sin(float64(x*(channel+1))/23+float64(y)/17) + 0.1*noise(x, y, channel)
	switch {
	case (x+y)%29 == 0 || (x-2*y)%37 == 0:
		return 0.02 * light
	case (x/16+y/16)%7 == 0:
		return 4 * light
	case (x/16+y/16)%7 == 3:
		return 0
	}
	return light
}

// noise is uniform from 0 to 1, and the same at each call.
func noise(x, y, channel int) float64 {
	return float64(rand.NewPCG(uint64(x)<<32^uint64(y), uint64(channel)).Uint64()>>11) / (1 << 53)
}

// run computes a graph's last picture on a driver, without the engine.
func run(t testing.TB, driver devices.Driver, input picture, graph ...modules.Module) picture {
	t.Helper()
	return runRegion(t, driver, input, image.Rectangle{}, graph...)
}

// runRegion gives each step no more than it says it needs, and NaN in its output and scratch.
func runRegion(t testing.TB, driver devices.Driver, input picture, region image.Rectangle, graph ...modules.Module) picture {
	t.Helper()
	stages, last, err := bind(input, region, graph...)
	must(t, err)
	made := []picture{input}
	for _, stage := range stages[1:] {
		inputs, described := make([]picture, len(stage.From)), make([]modules.Image, len(stage.From))
		for i, area := range stage.Needs(stage.Output.Region) {
			inputs[i] = made[stage.From[i]].cut(area)
			described[i] = inputs[i].Image
		}
		plan, err := modules.NewPlan(stage.Module, described, stage.Output, driver.Info().Target, 0)
		must(t, err)
		if plan.Declined {
			driver := drivertest.Open(t, kernels.CPU)
			plan, err = modules.NewPlan(stage.Module, described, stage.Output, driver.Info().Target, 0)
			must(t, err)
			made = append(made, picture{stage.Output, execute(t, driver, plan, inputs)})
			continue
		}
		made = append(made, picture{stage.Output, execute(t, driver, plan, inputs)})
	}
	return made[last]
}

func bind(input picture, region image.Rectangle, graph ...modules.Module) ([]modules.Stage, int, error) {
	connected, err := modules.NewGraph(0, graph...)
	if err != nil {
		return nil, 0, err
	}
	return connected.Bind(input.Image, region)
}

func execute(t testing.TB, driver devices.Driver, plan *modules.Plan, inputs []picture) (output []byte) {
	t.Helper()
	memories := make([]messages.Memory, 1+len(plan.Slots))
	for i, slot := range plan.Slots {
		memory := messages.HostMemory(bytes.Repeat([]byte{0xff}, int(slot.Bytes)))
		switch slot.Role {
		case modules.RoleInput:
			copy(memory.Host, inputs[slot.Input].data)
			defer func() {
				if !bytes.Equal(memory.Host, inputs[slot.Input].data) {
					t.Error("a kernel changed its input")
				}
			}()
		case modules.RoleConstant:
			copy(memory.Host, slot.Data)
		case modules.RoleTable:
			memory = messages.Memory{Table: slot.Table, Size: slot.Bytes}
		case modules.RoleOutput:
			output = memory.Host
		}
		memories[1+i] = memory
	}
	launches := make([]messages.Launch, len(plan.Launches))
	for i, launch := range plan.Launches {
		launches[i] = messages.Launch{Kernel: launch.Kernel, Params: launch.Params}
		for _, slot := range launch.Slots {
			launches[i].Buffers = append(launches[i].Buffers, memories[1+slot])
		}
	}
	must(t, drivertest.Launches(driver, launches...))
	return output
}

// editorOn starts a system on a back end's device, or skips the test if it has none.
func editorOn(t testing.TB, backend kernels.Backend, options ...baton.Option) *baton.Editor {
	t.Helper()
	editor, err := systemOn(t, backend, options...).Editor(baton.Interactive)
	must(t, err)
	return editor
}

func systemOn(t testing.TB, backend kernels.Backend, options ...baton.Option) *baton.System {
	t.Helper()
	system, err := baton.Start(append(options, baton.WithDevices(drivertest.Open(t, backend).Info().Name))...)
	must(t, err)
	t.Cleanup(func() { must(t, system.Close()) })
	return system
}

// render computes a view through the engine. A batch with no name is never cached.
func render(t testing.TB, editor *baton.Editor, batch *messages.Batch, view baton.View, graph ...modules.Module) (picture, []baton.Report) {
	t.Helper()
	result, err := editor.Render(t.Context(), batch, view, graph...)
	must(t, err)
	defer result.Release()
	must(t, result.Err)
	return picture{result.Output.Image, bytes.Clone(result.Output.Bytes)}, result.Steps
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect fails if any sample is further than a tolerance from what a field gives, or is NaN.
func expect(t testing.TB, name any, got picture, tolerance float64, want field) (worst float64) {
	t.Helper()
	var where string
	got.each(func(x, y, channel int) {
		value, wanted := got.at(x, y, channel), want(x, y, channel)
		if distance := math.Abs(value - wanted); distance > worst || math.IsNaN(distance) {
			worst, where = distance, fmt.Sprintf("channel %d of (%d, %d) is %v, want %v", channel, x, y, value, wanted)
		}
	})
	if worst > tolerance || math.IsNaN(worst) {
		t.Errorf("%+v: %s ± %g", name, where, tolerance)
	}
	return worst
}

func expectColour(t testing.TB, name any, got picture, tolerance float64, want [3]float64) {
	t.Helper()
	expect(t, name, got, tolerance, func(_, _, channel int) float64 { return want[channel] })
}

// expectSame fails unless a picture is, bit for bit, its region of another.
func expectSame(t testing.TB, name any, got, want picture) {
	t.Helper()
	if got.Bounds() != want.Bounds() {
		t.Fatalf("%+v: got %v, want %v", name, got.Image, want.Image)
	}
	if !bytes.Equal(got.data, want.cut(got.Region).data) {
		t.Errorf("%+v: %v differs, by up to %g", name, got.Image, expect(t, name, got, 0, want.at))
	}
}
