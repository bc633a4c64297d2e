package detector_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// An exposure is int32 frames of one shape, or the bits of floats.
type exposure struct {
	width  int
	floats bool
	series frame.Series
	frames [][]int32
}

func (e exposure) source() *frame.Slice {
	source := &frame.Slice{Format: frame.Format{Width: e.width, Height: len(e.frames[0]) / e.width, Sample: messages.Int32, Series: e.series}}
	if e.floats {
		source.Sample = messages.Float32
	}
	for _, pixels := range e.frames {
		source.Frames = append(source.Frames, kernels.AsBytes(pixels))
	}
	return source
}

func unzipped(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	check(t, err)
	defer func() { check(t, file.Close()) }()
	reader, err := gzip.NewReader(file)
	check(t, err)
	data, err := io.ReadAll(reader)
	check(t, err)
	return data
}

// recordedExposure is the frame that scripts/record-analysis gave to DIALS and pyFAI.
func recordedExposure(t *testing.T) exposure {
	data := unzipped(t, "testdata/frame.int32.gz")
	return exposure{width: 487, frames: [][]int32{kernels.View[int32](data)}, series: frame.Series{
		Limit: 1 << 25, MaskNegative: true, Setup: &geometry.Setup{Sensor: geometry.Sensor{Material: "Silicon", Thickness: 320e-6}},
		Geometry: frame.Geometry{Wavelength: 1, Distance: 0.08, PixelX: 172e-6, PixelY: 172e-6, BeamX: 201.5, BeamY: 88.25},
	}}
}

func readRecorded(t *testing.T, name string, value any) {
	text, err := os.ReadFile("testdata/" + name)
	check(t, err)
	check(t, json.Unmarshal(text, value))
}

// applySettings fills a module by the names that its settings have in a pipeline file.
func applySettings(t *testing.T, settings map[string]any, module any) {
	for name, value := range settings {
		if number, ok := value.(float64); ok && number == math.Trunc(number) {
			settings[name] = int(number)
		}
	}
	text, err := toml.Marshal(settings)
	check(t, err)
	check(t, toml.Unmarshal(text, module))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A bench holds a system for each back end that has a device, the CPU's first.
type bench struct {
	*testing.T
	names   []string
	systems []*baton.System

	preprocess detector.Preprocess
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t}
	for _, driver := range drivertest.Drivers(t) {
		system, err := baton.Start(baton.WithDevices(driver.Info().Name))
		check(t, err)
		t.Cleanup(func() { check(t, system.Close()) })
		b.names, b.systems = append(b.names, driver.Info().Name), append(b.systems, system)
	}
	return b
}

// run returns the module's value for each frame on one device, or the first error.
func (b *bench) run(device int, e exposure, module modules.Module) (values []any, err error) {
	b.Helper()
	pipe, err := b.systems[device].Pipeline(b.preprocess, module)
	check(b, err)
	defer pipe.Close()
	for result, err := range pipe.Stream(b.Context(), e.source()) {
		check(b, err)
		if result.Err != nil {
			return nil, result.Err
		}
		if step := result.Steps[1]; step.Device != b.names[device] {
			b.Fatalf("%s ran on %s and not on %s: %v", step.Node, step.Device, b.names[device], step.Fallback)
		}
		values = append(values, result.Values()[1])
	}
	return values, nil
}

// measure returns the module's value for each frame, and demands the very same of every device.
func measure[T any](b *bench, e exposure, module modules.Module) (typed []T) {
	b.Helper()
	onCPU, err := b.run(0, e, module)
	check(b, err)
	for device := 1; device < len(b.systems); device++ {
		values, err := b.run(device, e, module)
		check(b, err)
		if !reflect.DeepEqual(values, onCPU) && fmt.Sprintf("%#v", values) != fmt.Sprintf("%#v", onCPU) { // NaN equals itself in text
			b.Fatalf("%+v: %s differs from the CPU", module, b.names[device])
		}
	}
	for _, value := range onCPU {
		typed = append(typed, value.(T))
	}
	return typed
}

// refuses demands an error that holds the given words.
func (b *bench) refuses(e exposure, module modules.Module, words string) {
	b.Helper()
	if _, err := b.run(0, e, module); err == nil || !strings.Contains(err.Error(), words) {
		b.Errorf("%+v: %v, want an error with %q", module, err, words)
	}
}

func near(got, want, relative float64) bool {
	return math.Abs(got-want) <= relative*math.Abs(want)
}
