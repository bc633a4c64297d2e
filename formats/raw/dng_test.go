package raw

import (
	"bytes"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/sys/libraw"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
)

// tagsOf returns a DNG with no samples, laid out as Adobe's are: the raw image is a child of the preview.
func tagsOf(fields ifd.Directory) []byte {
	fields[262] = ifd.Shorts(32803)
	return ifd.Directory{254: ifd.Long(1), tagDNGVersion: ifd.Bytes(1, 4, 0, 0), tagSubdirectories: ifd.Child(fields)}.Encode()
}

func correctionsOf(file []byte, aspect float64) Corrections {
	meta := &Meta{Pattern: Pattern{Width: 2, Height: 2}, Black: Levels{Values: []float32{64}}, White: 1023}
	readCorrections(bytes.NewReader(file), libraw.Samples{Width: 100, Height: 80, Step: 1, Stored: image.Pt(100, 80), PixelAspect: aspect}, meta)
	return meta.Corrections
}

func gains(pitch, down int, spacing float64, values ...float32) []byte {
	return dngtest.Opcode(dngtest.GainMap, 0, 0, 80, 100, 0, 1, pitch, 1, down, 1, spacing, 1.0, 0.0, 0.0, 1, values)
}

func warp(planes int, first, centre float64) []byte {
	return dngtest.Opcode(dngtest.WarpRectilinear, planes, first, -0.1, 0.0, 0.0, 0.0, 0.0, centre, 0.5)
}

func TestWhatIsWrongWithAnOpcodeIsNamedAndTheRestApply(t *testing.T) {
	sound := gains(1, 2, 1, 1, 2)
	optional := dngtest.Opcode(99)
	optional[11] = 1
	for want, opcode := range map[string][]byte{
		"GainMap, is malformed and left out: its length":            gains(1, math.MaxInt32, 1, 1, 2),
		"GainMap, is malformed and left out: a pitch":               gains(0, 2, 1, 1, 2),
		"GainMap, is malformed and left out: its points are 0":      gains(1, 2, 0, 1, 2),
		"GainMap, is malformed and left out: it has a gain of NaN":  gains(1, 2, 1, 1, float32(math.NaN())),
		"GainMap, is malformed and left out: the list ends":         sound[:len(sound)-1],
		"WarpRectilinear, is malformed and left out: its length":    warp(3, 1, 0.5),
		"WarpRectilinear, is malformed and left out: it has 0":      warp(0, 1, 0.5),
		"WarpRectilinear, is malformed and left out: its centre":    warp(1, 1, 7),
		"WarpRectilinear, is malformed and left out: its coeff":     warp(1, math.Inf(1), 0.5),
		"FixVignetteRadial, is malformed and left out: it has a ga": dngtest.Opcode(dngtest.FixVignetteRadial, -9.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.5),
		"FixBadPixelsList, is malformed and left out: its length":   dngtest.Opcode(dngtest.FixBadPixelsList, 0, math.MaxUint32, 0),
		"FixBadPixelsConstant, is malformed":                        dngtest.Opcode(dngtest.FixBadPixelsConstant, 1<<16, 0),
		"WarpFisheye, is not supported":                             dngtest.Opcode(2),
		"ID 99, is not supported":                                   dngtest.Opcode(99),
	} {
		got := correctionsOf(tagsOf(ifd.Directory{dngtest.List3: dngtest.Opcodes(optional, sound, opcode)}), 1)
		if len(got.Faults) != 1 || !strings.HasPrefix(got.Faults[0], "opcode 3 of OpcodeList3, "+want) || len(got.Gains) != 1 || got.Warp != nil {
			t.Errorf("want %q, got %q and %d gain maps", want, got.Faults, len(got.Gains))
		}
	}
}

func TestAMalformedTagIsNamed(t *testing.T) {
	for want, fields := range map[string]ifd.Directory{
		"DefaultScale":    {tagDefaultScale: ifd.Rationals(1, 1000)},
		"DefaultCropSize": {tagDefaultSize: ifd.Shorts(50)},
		"DefaultCrop is":  {tagDefaultOrigin: ifd.Shorts(100, 0), tagDefaultSize: ifd.Shorts(50, 50)},
		"OpcodeList2":     {dngtest.List2: ifd.Blob([]byte{0, 1})},
	} {
		got := correctionsOf(tagsOf(fields), 1)
		if len(got.Faults) != 1 || !strings.HasPrefix(got.Faults[0], want) || !got.Crop.Empty() || got.aspect() != 1 {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}

func TestPixelsOfOtherFormatsAreStretchedAsDcrawDoes(t *testing.T) {
	for aspect, want := range map[float64][2]float64{0.5: {1, 2}, 1.25: {1.25, 1}, 1: {}, 0: {}} {
		if got := correctionsOf([]byte("a file of another format"), aspect).Scale; got != want {
			t.Errorf("an aspect of %g gave the scale %v", aspect, got)
		}
	}
}

func FuzzCorrections(f *testing.F) {
	f.Add(tagsOf(ifd.Directory{
		tagActiveArea: ifd.Shorts(2, 4, 80, 100), tagDefaultOrigin: ifd.Shorts(1, 1), tagDefaultSize: ifd.Shorts(50, 50),
		tagDefaultScale: ifd.Rationals(1, 2), tagNoiseProfile: ifd.Rationals(0.001, 0), tagLinearization: ifd.Shorts(0, 5, 9),
		dngtest.List1: dngtest.Opcodes(dngtest.Opcode(dngtest.FixBadPixelsList, 0, 1, 1, 5, 5, 1, 1, 9, 9), dngtest.Opcode(dngtest.FixBadPixelsConstant, 1, 0)),
		dngtest.List2: dngtest.Opcodes(gains(2, 2, 1, 1, 2)),
		dngtest.List3: dngtest.Opcodes(warp(1, 1, 0.5), dngtest.Opcode(dngtest.FixVignetteRadial, 1.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.5)),
	}))
	f.Fuzz(func(t *testing.T, file []byte) {
		c := correctionsOf(file, 1)
		for _, m := range slices.Concat(c.Gains, c.LateGains) {
			if p := m.Points; len(p.Values) != p.Width*p.Height*p.Channels || min(m.Pitch.X, m.Pitch.Y) < 1 || !(slices.Min(p.Values) > 0) ||
				!isFinite(m.Origin[0], m.Origin[1], 1/m.Spacing[0], 1/m.Spacing[1]) {
				t.Errorf("got %+v", m)
			}
		}
		if !c.Crop.In(image.Rect(0, 0, 100, 80)) || !isFinite(c.aspect(), 1/c.aspect(), c.Exposure, c.Noise) {
			t.Errorf("got %+v", c)
		}
	})
}
