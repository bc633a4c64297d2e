package profiles

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestTemplates(t *testing.T) {
	f := &Frame{Number: 42, Series: Series{Name: "7"}, Channel: "../up", File: "in/a.b.cbf.gz"}
	for text, want := range map[string]string{
		"p_{frame:05}.XY": "p_00042.XY", "{Frame:04d}{}.dat": "004242.dat", "p%05d_%d.xye": "p00042_42.xye", "5%dilution{{%%}}.xy": "5%dilution{%}.xy",
		"{series:03}/{file}_{sector}.chi": "007/a.b_3.chi", "{channel}/p.h5": ".._up/p.h5",
		"p.txt": "", "p": "", "p_{name}.xy": "", "p_{frame.xy": "", "{frame:x}.xy": "", "{frame:99999}.xy": "",
	} {
		var name Name
		if err := name.UnmarshalText([]byte(text)); (err != nil) != (want == "") || err == nil && name.expand(f, 3) != want {
			t.Errorf("%s gives %s, %v", text, name.expand(f, 3), err)
		}
	}
}

func FuzzName(f *testing.F) {
	f.Add("a{{%05d{file}/{sector:02}.xy")
	f.Fuzz(func(t *testing.T, text string) {
		var name Name
		if name.UnmarshalText([]byte(text)) == nil && filepath.Ext(name.expand(&Frame{File: "a.b.c"}, 0)) != filepath.Ext(text) {
			t.Error("the extension has changed")
		}
	})
}

func treated(settings detector.Profile) *Treatment {
	return &Treatment{Settings: settings, Place: func() *geometry.Setup { return nil }}
}

// flat returns a frame whose bins all have one intensity, from a monitor of 1.
func flat(number int, intensity float64, changes ...func(*Frame)) Frame {
	sums := detector.Sums[float64]{Signal: intensity, Weight: 1, Pixels: 1}
	f := Frame{
		Number: number, Frames: 1, Series: Series{Count: 1, Name: "1"}, File: "a.tif", Treatment: treated(detector.Profile{}),
		Profile: detector.RadialProfile{Unit: "q", Max: 1, Sums: []detector.Sums[float64]{sums, sums}},
	}
	for _, change := range changes {
		change(&f)
	}
	return f
}

func TestNoResultReplacesAnother(t *testing.T) {
	file := func(name string) func(*Frame) { return func(f *Frame) { f.File = name } }
	channel := func(name string) func(*Frame) { return func(f *Frame) { f.Channel = name } }
	second := func(f *Frame) { f.Series = Series{Count: 2, Name: "1", Live: true} }
	wider := func(f *Frame) { f.Profile.Max = 2 }
	scaled := func(f *Frame) { f.Treatment = treated(detector.Profile{Scale: 2}) }
	cake := func(f *Frame) {
		for _, signal := range []float32{1, 1, 2, 2} {
			f.Profile.Cake = append(f.Profile.Cake, detector.Sums[float32]{Signal: signal * float32(f.Number), Weight: 1})
		}
	}
	for _, test := range []struct {
		name   string
		frames []Frame
		want   map[string]float64
	}{
		{"p.xy", []Frame{flat(0, 1), flat(1, 3, file("b.tif")), flat(0, 5, second)}, map[string]float64{"p.xy": 2, "p_2.xy": 5}},
		{"{frame}.xy", []Frame{flat(0, 1), flat(0, 2, second), flat(1, 3, second)}, map[string]float64{"0.xy": 1, "0_2.xy": 2, "1_2.xy": 3}},
		{"{series}.xy", []Frame{flat(0, 1), flat(0, 2, second)}, map[string]float64{"1.xy": 1, "1_2.xy": 2}},
		{
			"p.xy", []Frame{flat(0, 1, channel("low")), flat(0, 10, channel("high")), flat(1, 3, channel("low")), flat(1, 30, channel("high"))},
			map[string]float64{"p.xy": 2, "p_high.xy": 20},
		},
		{"p.xy", []Frame{flat(0, 1), flat(1, 2, wider), flat(2, 4, wider), flat(3, 7, wider, scaled)}, map[string]float64{"p.xy": 1, "p_part2.xy": 3, "p_part3.xy": 7}},
		{
			"o/{file}.xy", []Frame{flat(0, 1), flat(1, 3), flat(2, 4, file("b/a.tif")), flat(3, 5, file("a_2.tif")), flat(4, 6, file("spared.tif"))},
			map[string]float64{"o/a.xy": 2, "o/a_2.xy": 4, "o/a_2_2.xy": 5, "o/spared_2.xy": 6},
		},
		{"{sector}/p.xy", []Frame{flat(1, 0, cake), flat(3, 0, cake)}, map[string]float64{"0/p.xy": 2, "1/p.xy": 4}},
	} {
		t.Chdir(t.TempDir())
		w := open(t, test.name)
		for _, f := range test.frames {
			_ = w.Add(f) // End gives any failure again
		}
		if err := w.End(false); err != nil {
			t.Fatal(err)
		}
		got := map[string]float64{}
		_ = filepath.WalkDir(".", func(path string, entry fs.DirEntry, _ error) error {
			if c, err := curve.Read(path); err == nil {
				got[path] = c.Y[0]
			} else if !entry.IsDir() {
				t.Error(err)
			}
			return nil
		})
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s:\n%s", test.name, diff)
		}
	}
}

func open(t *testing.T, texts ...string) *Writer {
	t.Helper()
	names := make([]Name, len(texts))
	for i, text := range texts {
		if err := names[i].UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	w, err := NewWriter(names, []string{"o/spared.xy"}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestAFailureCostsNoOtherFile(t *testing.T) {
	t.Chdir(t.TempDir())
	w := open(t, "{frame}/p.xy", "mean.xy")
	if err := os.WriteFile("1", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if first, second := w.Add(flat(0, 1)), w.Add(flat(1, 3)); first != nil || second == nil || !strings.Contains(second.Error(), "1/p.xy") {
		t.Fatal(first, second)
	}
	if err := w.End(true); err == nil {
		t.Error("the failure is forgotten")
	}
	if text, err := os.ReadFile("mean.xy"); !strings.Contains(string(text), "frames: 2 (0-1); partial") {
		t.Errorf("%s%v", text, err)
	}
}
