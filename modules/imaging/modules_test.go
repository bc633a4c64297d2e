package imaging_test

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/imaging"
	"github.com/pixelbaton/baton/modules/photo"
	"github.com/pixelbaton/baton/moduletest"
	"github.com/pixelbaton/baton/sim"
)

// This is a user's check: batches of several frames, a GPU's own tiles, views, and the simulator.
func TestModulesPassTheCheckOfAUsersModule(t *testing.T) {
	for _, module := range []modules.Module{
		imaging.Convert{Sample: "uint8", Rescale: true}, imaging.Arithmetic{Operation: "divide", Value: new(3.0)}, imaging.Threshold{},
		imaging.Lookup{Points: [][2]float64{{0, 9}, {60000, 700}}}, imaging.Channels{Pick: []int{1, 0}},
		imaging.Gaussian{Edge: "mirror"}, imaging.Sobel{}, imaging.Median{}, imaging.Open{}, imaging.Dilate{Shape: "disk", Radius: 2},
		imaging.Flip{Direction: "diagonal"}, imaging.Warp{Rotate: 3}, imaging.Bin{}, imaging.Resize{Scale: 0.6}, imaging.Sharpen{},
		imaging.Statistics{}, imaging.Histogram{},
	} {
		t.Run(modules.Entry{Module: module}.Name(), func(t *testing.T) {
			moduletest.Check(t, moduletest.Case{Module: module, Input: modules.Image{Sample: messages.Uint16, Channels: 3, Width: 101, Height: 90}})
		})
	}
	t.Run("objects", func(t *testing.T) {
		moduletest.Check(t, moduletest.Case{
			Module: imaging.Objects{MinArea: 2}, Input: modules.Image{Sample: messages.Uint8, Channels: 1, Width: 101, Height: 90},
			Fill: func(buffer []byte) {
				for i := range buffer {
					buffer[i] = byte(max(i%101/3%7+i/101%11-11, 0))
				}
			},
		})
	})
}

func TestChainsAndStatesPassTheSimulator(t *testing.T) {
	input := func(number int) *messages.Batch {
		return &messages.Batch{Image: modules.Image{Sample: messages.Uint8, Channels: 1, Width: 24, Height: 16}, Fill: func(buffer []byte) []error {
			for i := range buffer {
				buffer[i] = byte((i + number) * (i/24 + 7))
			}
			return nil
		}}
	}
	chain := []modules.Module{imaging.Convert{Sample: "float32"}, imaging.Arithmetic{Value: new(3.0)}, imaging.Threshold{Level: new(150.0)}}
	for _, graph := range [][]modules.Module{chain, append(chain, imaging.Objects{}), {imaging.Background{}, imaging.Mean{}, imaging.Maximum{}}} {
		sim.Test(t, sim.Subject{Graph: graph, Input: input})
	}
}

func grey[T any](sample messages.Sample, width int, samples ...T) *messages.Batch {
	return &messages.Batch{Image: modules.Image{Sample: sample, Channels: 1, Width: width, Height: len(samples) / width}, Data: kernels.AsBytes(samples)}
}

func TestAChainOfPointsIsOneStep(t *testing.T) {
	graph := []modules.Module{
		imaging.Convert{Sample: "float32"}, imaging.Arithmetic{Value: new(-10.0)}, imaging.Lookup{Points: [][2]float64{{0, 0}, {10, 100}}},
		imaging.Channels{}, imaging.Threshold{Level: new(45.0)},
	}
	steps := func(o outcome) (names []string) {
		for _, step := range o.results[0].Steps {
			names = append(names, step.Node)
		}
		return names
	}
	onEachDevice(t, func(t *testing.T, device string) {
		system := start(t, baton.WithDevices(device))
		// The second batch takes the first one's plans.
		source := func() formats.Source {
			return formats.Batches(grey[uint8](messages.Uint8, 4, 0, 14, 15, 99), grey[uint8](messages.Uint8, 4, 15, 15, 3, 3))
		}
		o := run(t, system, graph, source(), baton.WithOutput(), baton.WithWindow(1))
		if o.expect(t, []float64{0, 0, 255, 255, 255, 255, 0, 0}, 0); !slices.Equal(steps(o), []string{"threshold"}) {
			t.Errorf("the steps are %v", steps(o))
		}

		pipe, err := system.Pipeline(graph...)
		check(t, err)
		want := [][]float32{{-10, 4, 5, 89}, {5, 5, -7, -7}}
		for result, err := range pipe.Stream(t.Context(), source(), baton.WithOutputs("arithmetic")) {
			check(t, err)
			if got := kernels.View[float32](result.Outputs["arithmetic"].Bytes); !slices.Equal(got, want[0]) || len(result.Steps) != 2 {
				t.Errorf("a picture within the chain is %v, after %d steps", got, len(result.Steps))
			}
			want = want[1:]
		}
		graph := slices.Concat(graph[:4], []modules.Module{imaging.Threshold{}})
		if _, err := pipe.Reconfigure(graph...); err != nil {
			t.Errorf("a threshold cannot leave its chain: %v", err)
		}
	})
}

func TestAnEditorSeesAChangeWithinAChain(t *testing.T) {
	editor, err := start(t, baton.WithDevices("cpu")).Editor(baton.Interactive)
	check(t, err)
	batch := grey[uint8](messages.Uint8, 2, 1, 2)
	batch.Name = "a"
	for _, gain := range []float64{2, 3} {
		result, err := editor.Render(t.Context(), batch, baton.View{}, imaging.Convert{Scale: &gain}, imaging.Arithmetic{Value: new(1.0)})
		check(t, err)
		if want := []byte{byte(gain + 1), byte(2*gain + 1)}; !slices.Equal(result.Output.Bytes, want) {
			t.Errorf("a gain of %v gives %v", gain, result.Output.Bytes)
		}
		result.Release()
	}
}

// doubled overrides the plan of the module that it embeds.
type doubled struct{ imaging.Convert }

func (doubled) Plan(step *modules.Step) error { return imaging.Convert{Scale: new(2.0)}.Plan(step) }

func TestAModuleThatEmbedsAPointKeepsItsOwnPlan(t *testing.T) {
	graph := []modules.Module{imaging.Convert{Offset: 1}, doubled{}, imaging.Convert{Offset: 1}}
	run(t, start(t, baton.WithDevices("cpu")), graph, formats.Batches(grey[uint8](messages.Uint8, 1, 5)), baton.WithOutput()).expect(t, []float64{13}, 0)
}

func TestADetectorsBadPixelsStayOutOfTheFigures(t *testing.T) {
	counts := []uint16{5, 7, 900, 1, 1000, 3} // the third is masked, and the fifth saturated
	source := func() formats.Source {
		return &frame.Slice{Frames: [][]byte{kernels.AsBytes(counts), kernels.AsBytes(counts)}, Format: frame.Format{
			Width: 6, Height: 1, Sample: messages.Uint16, Series: frame.Series{Limit: 1000, Mask: frame.NewMask(6, 1, []byte{0, 0, 1, 0, 0, 0})},
		}}
	}
	onEachDevice(t, func(t *testing.T, device string) {
		system := start(t, baton.WithDevices(device))
		o := run(t, system, []modules.Module{detector.Preprocess{}, imaging.Flip{}, imaging.Statistics{}, imaging.Convert{}}, source(), baton.WithOutput())
		o.expect(t, slices.Repeat([]float64{3, math.Inf(1), 1, math.NaN(), 7, 5}, 2), 0)
		if summary, _ := baton.Value[imaging.Summary](o.results[1]); summary.Count != 4 || summary.Sum != 16 || summary.Max != 7 {
			t.Errorf("the summary is %+v", summary)
		}
		o = run(t, system, []modules.Module{detector.Preprocess{}, imaging.Threshold{Level: new(4.0)}, imaging.Objects{}}, source(), baton.WithOutput())
		o.expect(t, slices.Repeat([]float64{1, 1, 0, 0, 2, 0}, 2), 0)
		if list, _ := baton.Value[imaging.ObjectList](o.results[1]); list.Objects[0].Intensity != 12 || !math.IsInf(list.Objects[1].Intensity, 1) {
			t.Errorf("the objects are %+v", list)
		}
	})
}

func TestAPhotoComesInAsRGB(t *testing.T) {
	batch := grey[float32](messages.Float32, 3, 0.2, 0.4, 0.1)
	batch.Image.Width, batch.Image.Channels, batch.Image.Space, batch.Image.Meta = 1, 3, messages.RGB, photo.Meta{}
	// Sharpen leaves it in Lab.
	graph := []modules.Module{photo.Sharpen{}, imaging.Arithmetic{Operation: "multiply", Value: new(2.0)}, imaging.Median{}, photo.Encode{Linear: true}, imaging.Flip{}}
	system := start(t, baton.WithDevices("cpu"))
	run(t, system, graph, formats.Batches(batch), baton.WithOutput()).expect(t, []float64{102, 204, 51}, 0)
	graph = []modules.Module{photo.Sharpen{}, modules.Node{Module: imaging.Arithmetic{}, Inputs: []string{"source", "sharpen"}}}
	run(t, system, graph, formats.Batches(batch), baton.WithOutput()).expect(t, []float64{0.4, 0.8, 0.2}, 1e-4)
}

func TestAMaskThatHasMovedHasNoIntensities(t *testing.T) {
	for _, move := range []modules.Module{imaging.Flip{}, imaging.Crop{Left: 1}} {
		o := run(t, start(t, baton.WithDevices("cpu")), []modules.Module{imaging.Threshold{Level: new(4.0)}, move, imaging.Objects{}},
			formats.Batches(grey[uint8](messages.Uint8, 4, 0, 9, 1, 2)))
		if list, _ := baton.Value[imaging.ObjectList](o.results[0]); list.Count != 1 || !math.IsNaN(list.Objects[0].Mean) {
			t.Errorf("after %T, the objects are %+v", move, list)
		}
	}
}

func TestAMeanLeavesOutFramesThatFailOrDiffer(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device string) {
		three := &messages.Batch{Image: modules.Image{Sample: messages.Uint8, Channels: 1, Width: 1, Height: 1, Frames: 3}, Fill: func(buffer []byte) []error {
			buffer[0], buffer[messages.FrameAlignment], buffer[2*messages.FrameAlignment] = 20, 99, 60
			return []error{nil, baton.ErrDamaged, nil}
		}}
		source := formats.Batches(grey[uint8](messages.Uint8, 1, 10), three, grey[uint8](messages.Uint8, 2, 99, 99), grey[uint8](messages.Uint8, 1, 10))
		o := run(t, start(t, baton.WithDevices(device)), []modules.Module{imaging.Mean{}}, source, baton.WithOutput())
		o.expect(t, []float64{10, 15, 30, 25}, 0)
		if err := o.results[4].Err; err == nil || !strings.Contains(err.Error(), "2×1×1 uint8, and those before it 1×1×1") {
			t.Errorf("the wider picture has the error %v", err)
		}
	})
}

func TestMisuseIsExplained(t *testing.T) {
	system := start(t, baton.WithDevices("cpu"))
	for want, module := range map[string]modules.Module{
		"put a channels node":     imaging.Objects{},
		"picks channel 3":         imaging.Channels{Pick: []int{3}},
		"mixes 2 channels":        imaging.Channels{Mix: [][]float64{{1, 1}}},
		"from 1 to 25":            imaging.Median{Radius: 26},
		"from 1 to 200":           imaging.Open{Radius: -1},
		"nearest, reflect":        imaging.Gaussian{Edge: "wrap"},
		"of one length":           imaging.Convolve{Kernel: [][]float64{{1}, {1, 2}}},
		"must rise":               imaging.Lookup{Points: [][2]float64{{1, 0}, {1, 1}}},
		"needs either a table":    imaging.Lookup{},
		"larger than the picture": imaging.Bin{Factor: 3},
		"4 million pixels":        imaging.Warp{Matrix: &[2][3]float64{{1e9, 0, 0}, {0, 1, 0}}},
		"its range is from 2":     imaging.Histogram{Range: &[2]float64{2, 2}},
		"needs a file":            imaging.Load{},
	} {
		batch := &messages.Batch{Image: modules.Image{Sample: messages.Uint8, Channels: 3, Width: 2, Height: 2}, Data: make([]byte, 12)}
		if err := run(t, system, []modules.Module{module}, formats.Batches(batch)).results[0].Err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T gives the error %v, want one with %q", module, err, want)
		}
	}
}

func TestLoadGivesAnOpenedFilesPicture(t *testing.T) {
	name := filepath.Join(t.TempDir(), "dark.png")
	if _, err := imaging.OpenFile(name); err == nil || !strings.Contains(err.Error(), name) {
		t.Errorf("a missing file gives the error %v", err)
	}
	var encoded bytes.Buffer
	check(t, png.Encode(&encoded, &image.Gray{Pix: []byte{3, 1, 4, 1, 5, 9}, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}))
	check(t, os.WriteFile(name, encoded.Bytes(), 0o600))
	file, err := imaging.OpenFile(name)
	check(t, err)
	system, batch := start(t, baton.WithDevices("cpu")), grey(messages.Uint8, 3, make([]uint8, 6)...)
	run(t, system, []modules.Module{imaging.Load{File: file}}, formats.Batches(batch), baton.WithOutput()).expect(t, []float64{3, 1, 4, 1, 5, 9}, 0)
}
