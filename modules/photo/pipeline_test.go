package photo_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// A trial is a short graph that ends in what it tries.
type trial struct {
	name  string
	input picture
	graph []modules.Module
}

// trials covers each module, blend mode and mask, with the usual and the largest radii.
func trials(width, height int, scene field) (all []trial) {
	add := func(name string, input picture, graph ...modules.Module) {
		all = append(all, trial{fmt.Sprintf("%s %T", name, modules.AsNode(graph[len(graph)-1]).Module), input, graph})
	}
	for _, sensor := range []string{"RGGB", "GBRG", "X-Trans", "linear"} {
		in := shoot(usualCamera(sensor), width, height, scene)
		add(sensor, in, photo.Levels{}, photo.Highlights{})
		add(sensor+" bilinear", in, photo.Levels{}, photo.Highlights{Method: "clip"}, bilinear)
		add(sensor, in, photo.Levels{}, photo.Demosaic{})
		add(sensor+" hot", shoot(usualCamera(sensor), width, height, spotted(scene)), photo.Repair{})
		in = shoot(flawedCamera(sensor, width, height), width, height, scene)
		add(sensor, in, photo.Repair{})
		add(sensor, in, photo.Levels{}, photo.Shading{})
	}
	flawed := shoot(flawedCamera("linear", width, height), width, height, scene)
	add("DNG", flawed, photo.Levels{}, photo.Demosaic{}, photo.Lens{})
	add("DNG", flawed, photo.Levels{}, photo.Demosaic{}, photo.Frame{})
	add("default", shoot(usualCamera("BGGR"), width, height, scene), photo.Default(photo.Choices{Resize: &photo.Resize{Scale: 0.9}})...)
	add("corrected", shoot(flawedCamera("GRBG", width, height), width, height, scene), photo.Default(photo.Choices{Profile: photo.P3})...)
	in := coloured(messages.RGB, width, height, scene)
	for i, module := range []modules.Module{
		photo.Denoise{Luma: new(10.0), Chroma: new(10.0)}, photo.Orient{Rotate: 90}, photo.Orient{Mirror: true}, photo.Crop{Left: 5, Top: 3},
		photo.Exposure{Stops: 10}, photo.Matrix{}, photo.Tone{Saturation: 2}, photo.Sharpen{}, photo.Sharpen{Radius: 4},
		photo.LocalContrast{}, photo.LocalContrast{Radius: 0.05}, photo.Resize{Scale: 0.37}, photo.Resize{Scale: 1.3},
		photo.Encode{}, photo.Encode{Depth: 16}, photo.Straighten{Degrees: -2}, photo.Crop{Aspect: 1.1}, photo.Tone{Colours: "keep", Saturation: 1},
		photo.Lens{Name: zoomLens, FocalLength: 18, Aperture: 3.5},
	} {
		add(fmt.Sprint(i), in, module)
	}
	for _, mode := range blendModes {
		add(mode, in, modules.Node{Module: photo.Tone{}, Blend: photo.Blend{Mode: mode, Opacity: new(0.8)}})
		add(mode, in, modules.Node{Module: photo.Sharpen{}, Blend: photo.Blend{Mode: mode}})
	}
	for i, mask := range []photo.Mask{
		{Invert: true}, {Shape: "gradient", Angle: 30}, {Shape: "ellipse", Height: 0.2}, {Shape: "luminance", Low: 0.5},
		{Shape: "image", Image: photo.NewStencil(blackToWhite())},
	} {
		name := "mask " + mask.Shape
		add(name, in, modules.Node{Module: photo.Denoise{}, Blend: photo.Blend{Mask: mask, Space: "lab", Preview: i%2 == 0}})
		add(name+" shared", in, mask, modules.Node{
			Module: photo.Exposure{Stops: 1}, Inputs: []string{modules.Source, "mask"},
			Blend: photo.Blend{Mask: photo.Mask{Shape: "input", Feather: 0.01}},
		})
		mask.Feather = 0.05
		add(name+" feathered", in, modules.Node{Module: photo.LocalContrast{}, Blend: photo.Blend{Mask: mask, Preview: i%2 == 1}})
	}
	return all
}

// tolerance is how far devices may differ, as docs/photo-modules.md states it.
func tolerance(p picture) float64 {
	switch {
	case p.Sample != messages.Float32:
		return 1
	case p.Space == messages.Lab:
		return 0.01
	}
	return 1e-4
}

func TestDevicesAgree(t *testing.T) {
	drivers := drivertest.Drivers(t)
	if len(drivers) == 1 {
		t.Skip("there is no device but the CPU")
	}
	worst := map[string]float64{}
	for _, c := range trials(263, 110, busy) {
		want := run(t, drivers[0], c.input, c.graph...)
		for _, driver := range drivers[1:] {
			name := driver.Info().Name
			worst[name] = max(worst[name], expect(t, c.name+" on "+name, run(t, driver, c.input, c.graph...), tolerance(want), want.at)/tolerance(want))
		}
	}
	t.Log("greatest share of the tolerance:", worst)
}

func randomRegion(random *rand.Rand, bounds image.Rectangle) image.Rectangle {
	span := func(size int) (int, int) {
		from, to := random.IntN(size), random.IntN(size)
		// Edges are where the special cases are.
		switch random.IntN(5) {
		case 0:
			from, to = 0, to%3
		case 1:
			from, to = size-1, max(size-1-to%3, 0)
		}
		return min(from, to), max(from, to) + 1
	}
	left, right := span(bounds.Dx())
	top, bottom := span(bounds.Dy())
	return image.Rect(left, top, right, bottom)
}

func TestARegionEqualsTheWholeFromOnlyWhatItNeeds(t *testing.T) {
	all := trials(263, 110, busy)
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, c := range all {
			whole := run(t, driver, c.input, c.graph...)
			for range 5 {
				expectSame(t, c.name, runRegion(t, driver, c.input, randomRegion(random, whole.Bounds()), c.graph...), whole)
			}
		}
	})
}

func eachGPU(t *testing.T, test func(t *testing.T, backend kernels.Backend)) {
	for _, backend := range []kernels.Backend{kernels.OpenCL, kernels.CUDA} {
		t.Run(string(backend), func(t *testing.T) { test(t, backend) })
	}
}

func TestTiledEqualsWhole(t *testing.T) {
	eachGPU(t, func(t *testing.T, backend kernels.Backend) {
		ample := editorOn(t, backend)
		tight := []*baton.Editor{editorOn(t, backend, baton.WithDeviceMemory(1000<<10)), editorOn(t, backend, baton.WithDeviceMemory(1300<<10))}
		tightest := editorOn(t, backend, baton.WithDeviceMemory(400<<10))
		for i, c := range trials(467, 389, busy) {
			whole, _ := render(t, ample, c.input.batch(""), baton.View{}, c.graph...)
			editor := tight[i%2]
			if whole.Space == messages.Raw && whole.Bytes() < 500<<10 {
				editor = tightest
			}
			tiled, steps := render(t, editor, c.input.batch(""), baton.View{}, c.graph...)
			expectSame(t, c.name, tiled, whole)
			if last := steps[len(steps)-1]; last.Tiles < 2 || last.Device == "cpu" {
				t.Errorf("%s ran on %s in %d tiles: %v", c.name, last.Device, last.Tiles, last.Fallback)
			}
		}
	})
}

func TestAutoLevelsRunsWholeOnTheCPU(t *testing.T) {
	in, graph := coloured(messages.RGB, 467, 389, busy), []modules.Module{photo.AutoLevels{}, photo.Exposure{}}
	whole := run(t, drivertest.Open(t, kernels.CPU), in, graph...)
	eachGPU(t, func(t *testing.T, backend kernels.Backend) {
		editor := editorOn(t, backend, baton.WithDeviceMemory(1<<20))
		part, steps := render(t, editor, in.batch(""), baton.View{Region: image.Rect(20, 20, 40, 40)}, graph...)
		expectSame(t, "a view", part, whole)
		if step := steps[0]; step.Device != "cpu" || step.Tiles > 1 || step.Fallback != nil {
			t.Errorf("got %+v", step)
		}
	})
}

func eachBackend(t *testing.T, test func(t *testing.T, backend kernels.Backend)) {
	t.Run("cpu", func(t *testing.T) { test(t, kernels.CPU) })
	eachGPU(t, test)
}

func TestAViewOfACropEqualsTheWhole(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		ample, tight := editorOn(t, backend), editorOn(t, backend, baton.WithDeviceMemory(1<<20))
		random := rand.New(rand.NewPCG(3, 4))
		for _, sensor := range []string{"GRBG", "X-Trans"} {
			in := shoot(usualCamera(sensor), 300, 260, busy)
			for _, scale := range []float64{0.21, 0.5, 1, 1.7} {
				crop := photo.Crop{Left: random.IntN(50), Top: random.IntN(50), Width: 100 + random.IntN(100)}
				graph := photo.Default(photo.Choices{Resize: &photo.Resize{}})
				graph = slices.Insert(graph, slices.Index(graph, modules.Module(photo.Orient{}))+1, modules.Module(crop))
				whole, _ := render(t, ample, in.batch(""), baton.View{Scale: scale}, graph...)
				for range 3 {
					view := baton.View{Scale: scale, Region: randomRegion(random, whole.Bounds())}
					part, _ := render(t, tight, in.batch(sensor), view, graph...)
					expectSame(t, view, part, whole)
				}
			}
		}
	})
}

func TestAWarmRenderEqualsAColdOne(t *testing.T) {
	in := shoot(usualCamera("RGGB"), 60, 48, busy)
	eachBackend(t, func(t *testing.T, backend kernels.Backend) {
		warm, cold := editorOn(t, backend), editorOn(t, backend)
		var batch *messages.Batch
		reopen := func(name any) {
			batch = in.batch(fmt.Sprint(name))
			render(t, warm, batch, baton.View{}, everyModule()...)
		}
		compare := func(e edit, graph []modules.Module) []modules.Module {
			edited := slices.Clone(graph)
			e.applyTo(edited)
			stages, _, err := bind(in, image.Rectangle{}, edited...)
			if err != nil {
				return graph // such as a grey above white
			}
			got, steps := render(t, warm, batch, baton.View{}, edited...)
			want, _ := render(t, cold, in.batch(""), baton.View{}, edited...)
			expectSame(t, e, got, want)
			for _, step := range steps {
				earlier := slices.ContainsFunc(stages[:1+e.node], func(stage modules.Stage) bool { return stage.Name == step.Node })
				if earlier && !step.Cached {
					t.Errorf("%v ran %s again", e, step.Node)
				}
			}
			return edited
		}
		var edits []edit
		for _, e := range everySetting() {
			// An editor keeps only a few outputs of each node, so the last node's sweep has pushed out its first.
			if len(edits) == 0 || edits[len(edits)-1].node != e.node {
				reopen(e.node)
			}
			for i, value := range e.values() {
				e.value = value
				if edits = append(edits, e); backend == kernels.CPU || i == 1 {
					compare(e, everyModule())
				}
			}
		}
		reopen("random")
		random, graph := rand.New(rand.NewPCG(5, 6)), everyModule()
		for range 30 {
			graph = compare(edits[random.IntN(len(edits))], graph)
		}
	})
}

func TestExtremeInputsGiveFiniteOutputs(t *testing.T) {
	extremes := []float64{0, -1, 1e-30, 1e30, -1e30, 1}
	scenes := map[string]field{"mixed": func(x, y, c int) float64 { return extremes[int(noise(x, y, c)*6)] }}
	for _, level := range extremes[:4] {
		scenes[fmt.Sprint(level)] = func(_, _, _ int) float64 { return level }
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for name, scene := range scenes {
			all := trials(35, 20, scene)
			all = append(all, trial{"auto levels", all[len(all)-1].input, []modules.Module{photo.AutoLevels{}}})
			for _, c := range all {
				if c.input.Space == messages.Raw { // counts above the white level too
					c.input.filled(func(x, y, c int) float64 { return 1e5 * scene(x, y, c) })
				}
				expect(t, name+" "+c.name, run(t, driver, c.input, c.graph...), math.MaxFloat32, func(_, _, _ int) float64 { return 0 })
			}
		}
	})
}
