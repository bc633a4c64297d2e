package baton_test

import (
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestLaterNodesTakeNamedOutputs(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, device string) {
		pipe := pipeline(t, system,
			node("high", peaks{From: 99, Room: 1000}), // some frames have none
			gain{By: 2},
			node("v1.low", peaks{From: 120, Room: 1000}),
			node("named", weigh{}, "high.list"),
			node("dotted", weigh{}, "v1.low.list"),
			node("last list", weigh{}),
			node("negative", judge{}, "high.negative"),
			node("last picture", judge{}),
		)
		for result := range whole(t, pipe, 40, pictures(40, 1, 5, 4)) {
			p := pictureOf(result.Frame)
			wantValue(t, result, "named", true, p.weight(99))
			wantValue(t, result, "dotted", true, p.times(2).weight(120))
			wantValue(t, result, "last list", true, p.times(2).weight(120))
			wantValue(t, result, "negative", true, p.times(-1).digest())
			wantValue(t, result, "last picture", true, p.times(2).digest())
			wantDevice(t, result, device)
		}
	})
}

// ported declares any ports.
type ported struct {
	idle
	ports modules.Ports
}

func (p ported) Ports() modules.Ports { return p.ports }

func giving(outputs ...modules.Port) ported { return ported{ports: modules.Ports{Outputs: outputs}} }

func TestWrongConnectionsAreRefused(t *testing.T) {
	const ofPeaks = "a list of baton_test.peak"
	system, describe := start(t, baton.WithDevices("cpu")), peaks{}.Ports().Outputs[1].Describe
	floats := node("floats", ported{ports: modules.Ports{Sample: messages.Float32}})
	for name, c := range map[string]struct {
		graph []modules.Module
		want  []string
	}{
		"a picture for a list": {[]modules.Module{peaks{}, node("w", weigh{}, "peaks.negative")}, []string{"w: ", ofPeaks, "a picture of int32"}},
		"a list for a picture": {[]modules.Module{peaks{}, node("g", gain{}, "peaks.list")}, []string{"g: ", "takes a picture", ofPeaks}},
		"another list":         {[]modules.Module{detector.Spots{}, node("w", weigh{}, "spots.list")}, []string{ofPeaks, "a list of spots.Spot"}},
		"another sample":       {[]modules.Module{floats, node("m", minus{}, "source", "floats")}, []string{"of int32", "of float32"}},
		"a node for its list":  {[]modules.Module{peaks{}, node("w", weigh{}, "peaks")}, []string{"peaks.list is " + ofPeaks}},
		"no list":              {[]modules.Module{detector.Spots{}, weigh{}}, []string{ofPeaks, "no earlier node"}},
		"an unknown node":      {[]modules.Module{peaks{}, node("w", weigh{}, "peeks.list")}, []string{`"peeks.list"`}},
		"a later node":         {[]modules.Module{node("w", weigh{}, "peaks.list"), peaks{}}, []string{`"peaks.list" is not an earlier node`}},
		"its own output":       {[]modules.Module{node("p", peaks{}, "p.negative")}, []string{`"p.negative" is not an earlier node`}},
		"an unknown output":    {[]modules.Module{peaks{}, node("w", weigh{}, "peaks.lost")}, []string{`"peaks.lost"`, "peaks.list", "peaks.negative"}},
		"too few inputs":       {[]modules.Module{node("m", minus{}, "source")}, []string{"takes 2 inputs", "given 1"}},
		"unnamed inputs":       {[]modules.Module{minus{}}, []string{"must name them"}},
		"two of a name":        {[]modules.Module{giving(modules.Port{Name: "a"}, modules.Port{Name: "a"})}, []string{`"a"`}},
		"a list of no size":    {[]modules.Module{giving(modules.Port{Name: "a", Record: peak{}})}, []string{"Describe"}},
		"a list of pointers":   {[]modules.Module{giving(modules.Port{Name: "a", Record: struct{ S string }{}, Describe: describe})}, []string{"pointers"}},
		"another sample by default": {
			[]modules.Module{floats, ported{ports: modules.Ports{Inputs: []modules.Port{{Sample: messages.Int32}}}}}, []string{"of int32", "of float32"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := system.Pipeline(c.graph...)
			wantError(t, err, c.want...)
		})
	}
}

func TestASourceOfTheWrongSampleFailsItsFrames(t *testing.T) {
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), node("m", minus{}, "source", "source"))
	wantError(t, only(t, pipe, &messages.Batch{Image: square, Data: make([]byte, 64*64)}).Err, "of int32", "of uint8")
}

func TestAListThatOverflowsArrivesWhole(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, device string) {
		for _, room := range []int{0, 1, 50} {
			// Batches grow, so the list overflows again after the first.
			pipe := pipeline(t, system, gain{By: 3}, peaks{From: 150, Room: room}, weigh{}, node("negative", judge{}, "peaks.negative"))
			for result := range whole(t, pipe, 60, pictures(60, 1, 1, 2, 1, 5, 9, 1, 17), baton.WithOutputs("peaks.list")) {
				p := pictureOf(result.Frame).times(3)
				wantPeaks(t, result, result.Outputs["peaks.list"], p.peaks(150))
				wantValue(t, result, "weigh", true, p.weight(150))
				wantValue(t, result, "negative", true, p.times(-1).digest())
				wantDevice(t, result, device)
			}
		}
	})
}

func TestAListStaysOnItsDevice(t *testing.T) {
	onGPUs(t, func(t *testing.T, open func() devices.Driver) {
		system := start(t, baton.WithDriver(open()))
		for result := range whole(t, pipeline(t, system, peaks{From: 80, Room: 1000}, weigh{}), 30, pictures(30, 3)) {
			wantValue(t, result, "weigh", true, pictureOf(result.Frame).weight(80))
		}
		if u := usage(t, system.Usage)[1]; u.Downloads != 0 || u.Uploads != 10 {
			t.Errorf("10 batches took %+v", u)
		}
	})
}

func TestOutputsAreLentByName(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		pipe := pipeline(t, system, node("double", gain{By: 2}), peaks{From: 198, Room: 1000}, gain{By: 5})
		var kept []*baton.Result
		for result := range whole(t, pipe, 20, pictures(20, 1, 6), baton.WithOutput(),
			baton.WithOutputs("double", "peaks.list"), baton.WithOutputs("peaks.negative", "gain", "double", "source")) {
			result.Keep()
			kept = append(kept, result)
		}
		for _, result := range kept {
			p := pictureOf(result.Frame)
			for name, factor := range map[string]int32{"source": 1, "double": 2, "peaks.negative": -2, "gain": 10} {
				wantPicture(t, result, result.Outputs[name], p.times(factor))
			}
			wantPicture(t, result, result.Output, p.times(10))
			wantPeaks(t, result, result.Outputs["peaks.list"], p.times(2).peaks(198))
			_, ofAnother := baton.Records[detector.Spot](result.Outputs["peaks.list"])
			if _, ofPicture := baton.Records[int32](result.Output); ofAnother || ofPicture {
				t.Fatalf("records of another type: %t; of a picture: %t", ofAnother, ofPicture)
			}
			if result.Release(); result.Outputs != nil {
				t.Fatal("released outputs are still there")
			}
		}
	})
}

func TestOutputsAreLentInPlace(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, device string) {
		pipe := pipeline(t, system, peaks{From: 80, Room: 1000})
		for result := range whole(t, pipe, 12, pictures(12, 4), baton.WithOutputsInPlace("peaks.list", "peaks.negative")) {
			list, negative := result.Outputs["peaks.list"], result.Outputs["peaks.negative"]
			if device == "cpu" {
				wantPeaks(t, result, list, pictureOf(result.Frame).peaks(80))
				wantPicture(t, result, negative, pictureOf(result.Frame).times(-1))
				continue
			}
			if _, ok := baton.Records[peak](list); ok || list.Device != device || list.Handle == 0 || list.Index != result.Frame%4 || list.Image.Frames != 4 {
				t.Fatalf("frame %d has the list %+v", result.Frame, list)
			}
			if negative.Handle == 0 || negative.Handle == list.Handle || negative.Offset != int64(result.Frame%4*512) {
				t.Fatalf("frame %d has the picture %+v", result.Frame, negative)
			}
		}
		if all := usage(t, system.Usage); all[len(all)-1].Downloads != 0 {
			t.Errorf("lending in place took %+v", all)
		}
	})
}

func TestOutputsThatDoNotExistAreNotLent(t *testing.T) {
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), peaks{})
	for name, want := range map[string]string{"peeks": `"peeks"`, "peaks.lost": "peaks.list", "peaks": "peaks.list", "": `""`} {
		var first error
		for result, err := range pipe.Stream(guarded(t), formats.Batches(batchOf(0, 1)), baton.WithOutputs(name)) {
			if first = err; err == nil {
				first = result.Err
			}
		}
		wantError(t, first, want)
	}
}

func TestAnEditorCachesLists(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		editor, input := must(system.Editor(baton.Interactive)), batchOf(3, 1)
		defer editor.Close()
		input.Name = "photo"
		for _, c := range []struct {
			from  int32
			taker modules.Node
			ran   []string // before the taker, which has no output to cache
		}{
			{50, node("a", weigh{}), []string{"gain", "peaks"}},
			{50, node("b", weigh{}, "peaks.list"), nil},
			{90, node("a", weigh{}), []string{"peaks"}},
			{50, node("a", weigh{}), nil},
			{50, node("c", judge{}, "peaks.negative"), []string{"peaks"}}, // which nothing took before
		} {
			result, err := editor.Render(guarded(t), input, baton.View{}, gain{By: 2}, peaks{From: c.from, Room: 1}, c.taker)
			if err != nil {
				t.Fatal(err)
			}
			p := pictureOf(3).times(2)
			wantPicture(t, result, result.Output, p)
			result.Release()
			wantValue(t, result, c.taker.Name, c.taker.Name != "c", p.weight(c.from))
			wantValue(t, result, c.taker.Name, c.taker.Name == "c", p.times(-1).digest())
			var ran []string
			for _, step := range result.Steps {
				if !step.Cached && step.Node != c.taker.Name {
					ran = append(ran, step.Node)
				}
			}
			if !slices.Equal(ran, c.ran) {
				t.Errorf("from %d for %s, the steps %v ran, want %v", c.from, c.taker.Name, ran, c.ran)
			}
		}
	})
}
