package imaging_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules/imaging"
	"github.com/pixelbaton/baton/modules/pipefile"
)

// A scipyCase is one of testdata/cases.py.
type scipyCase struct {
	Name, Input, Pipeline, Want, Sample string
	Width                               int
	Within                              float64
	Values                              map[string]any
	Large                               bool
}

func TestModulesAgreeWithScipyWholeAndInTiles(t *testing.T) {
	script, err := os.ReadFile("testdata/cases.py")
	check(t, err)
	filetest.Fixtures(t, string(script))
	text, err := os.ReadFile("cases.json")
	check(t, err)
	var cases []scipyCase
	check(t, json.Unmarshal(text, &cases))

	onCPU := map[string][]byte{}
	onEachDevice(t, func(t *testing.T, device string) {
		ample, tight := start(t, baton.WithDevices(device)), start(t, baton.WithDevices(device), baton.WithHostMemory(900<<10))
		inColumns := 0
		for _, c := range cases {
			t.Run(c.Name[:min(len(c.Name), 120)], func(t *testing.T) {
				whole, tiled := c.run(t, ample, device), c.run(t, tight, device)
				if whole.results[0].Steps[0].Tiles > 0 || c.Large && tiled.results[0].Steps[0].Tiles < 2 {
					t.Errorf("the runs had %d and %d tiles", whole.results[0].Steps[0].Tiles, tiled.results[0].Steps[0].Tiles)
				}
				if tiled.columns && c.Values != nil {
					inColumns++
				}
				if !bytes.Equal(whole.pixels, tiled.pixels) {
					t.Error("the tiles differ from the whole")
				}
				if device == "cpu" {
					onCPU[c.Name] = whole.pixels
				} else if pixels := onCPU[c.Name]; pixels != nil {
					whole.expect(t, outcome{image: whole.image, pixels: pixels}.samples(), 0)
				}
			})
		}
		if inColumns == 0 && len(onCPU) > len(cases)/2 {
			t.Error("no measurement was joined across columns")
		}
	})
}

func (c scipyCase) run(t *testing.T, system *baton.System, device string) outcome {
	t.Helper()
	graph, err := pipefile.Read(strings.NewReader(c.Pipeline), "case.toml", imaging.Registry())
	check(t, err)
	var options []baton.StreamOption
	if c.Want != "" {
		options = append(options, baton.WithOutput(), baton.WithTiles())
	}
	o := run(t, system, graph, picture.Open(c.Input), options...)
	for _, result := range o.results {
		check(t, result.Err)
		if at := slices.IndexFunc(result.Steps, func(step baton.Report) bool { return step.Device != device && step.Node != "other" }); at >= 0 {
			t.Errorf("%s ran on %s: %v", result.Steps[at].Node, result.Steps[at].Device, result.Steps[at].Fallback)
		}
	}
	if c.Want != "" {
		want, err := os.ReadFile(c.Want)
		check(t, err)
		if o.image.Sample.String() != c.Sample || o.image.Width != c.Width {
			t.Fatalf("got %v, want %s and a width of %d", o.image, c.Sample, c.Width)
		}
		o.expect(t, kernels.View[float64](want), c.Within)
	}
	var line map[string]any
	check(t, json.NewDecoder(bytes.NewReader(o.lines)).Decode(&line))
	for key, want := range c.Values {
		if !agree(line[key], want) {
			t.Errorf("%s differs: %.2000s", key, cmp.Diff(want, line[key], cmpopts.EquateApprox(digits, 0)))
		}
	}
	return o
}

// digits is the relative tolerance of figures that are no integers.
const digits = 1e-10

// agree is a quick cmp.Equal for JSON, which holds tens of thousands of objects here.
func agree(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		own, _ := got.(map[string]any)
		for key := range want {
			if !agree(own[key], want[key]) {
				return false
			}
		}
		return len(own) == len(want)
	case []any:
		own, ok := got.([]any)
		return ok && slices.EqualFunc(own, want, agree)
	}
	own, ok := got.(float64)
	number := want.(float64)
	return ok && (own == number || number != float64(int64(number)) && max(own-number, number-own) <= digits*max(number, -number))
}
