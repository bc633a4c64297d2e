package sinks_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

func TestAFileKnowsOfNewBinsThatComeAfterALostFrame(t *testing.T) {
	graph := []modules.Module{detector.Profile{}}
	profile := func(number, version, bins int) *baton.Result {
		return reconfigured(resultOf(number, of("profile", detector.RadialProfile{Unit: "q", Max: 1, Bins: make([]detector.Bin, bins)})), version, graph...)
	}
	sink, lost := file(t, sinks.NeXusOptions{}, graph...), reconfigured(&baton.Result{Frame: 1, Err: baton.ErrMissing}, 1, graph...)
	check(t, sink.Add(profile(0, 0, 2)))
	if !sink.Takes(lost) || sink.Add(lost) != nil || sink.Takes(profile(2, 1, 3)) || !sink.Takes(profile(2, 1, 2)) {
		t.Error("the file is wrong about what it takes")
	}
	check(t, sink.Close())
}

func TestAFileKnowsOfASeriesThatItCannotTake(t *testing.T) {
	graph := func(unit string) modules.Module {
		return node("n", modules.Result{Value: 0, Name: "x", Unit: unit, Series: true})
	}
	first, second := resultOf(0, of("n", 1)), reconfigured(resultOf(1, of("n", 1)), 1, graph("mm"))
	first.EndsSeries, second.EndsSeries = true, true
	sink := file(t, sinks.NeXusOptions{}, graph("m"))
	check(t, errors.Join(sink.Add(first), sink.Add(reconfigured(resultOf(1), 1, graph("mm")))))
	if sink.Takes(second) || write(sink, second) == nil {
		t.Error("the file takes another unit")
	}
}

func TestAFileRecordsAThousandVersions(t *testing.T) {
	results := make([]*baton.Result, 1001)
	for i := range results {
		results[i] = reconfigured(resultOf(i), i, probe{Level: i})
	}
	check(t, write(file(t, sinks.NeXusOptions{}, probe{}), results...))
	expectFile(t, `
holds("frames", settings=range(1001))
for i in range(1, 1001):
    holds(f"process/settings_{i}", data=f"[[probe]]\nlevel = {i}\n\n")
`)
}

// crystallography has each module of the detector and of crystals, in a form whose fields can be set.
type crystallography struct {
	Preprocess detector.Preprocess
	Spots      detector.Spots
	Profile    detector.Profile
	Regions    detector.Regions
	Index      crystal.Index
	Integrate  crystal.Integrate
	Sweep      crystal.Sweep
}

func (c crystallography) graph() []modules.Module {
	return []modules.Module{c.Preprocess, c.Spots, c.Index, c.Integrate, c.Sweep, c.Profile, c.Regions}
}

func regionOf(t *testing.T, text string) []detector.Region {
	var region detector.Region
	check(t, region.UnmarshalText([]byte(text)))
	return []detector.Region{region}
}

// speckled gives a series of one frame that has a few spots.
func speckled() formats.Source {
	const side = 64
	pixels, random := make([]byte, side*side), rand.New(rand.NewPCG(1, 2))
	for range 6 {
		at := side*(4+random.IntN(side-8)) + 4 + random.IntN(side-8)
		pixels[at], pixels[at+1], pixels[at+side] = 90, 80, 70
	}
	format := frame.Format{Width: side, Height: side, Sample: messages.Uint8, Series: frame.Series{
		Geometry: frame.Geometry{Wavelength: 1, Distance: 0.1, PixelX: 1e-3, PixelY: 1e-3, BeamX: 32, BeamY: 32},
		Setup:    &geometry.Setup{Goniometer: []geometry.Axis{{Name: "omega", Direction: geometry.Vector{X: 1}, Scanned: true}}},
	}}
	batch := format.Batch(0, pixels)
	batch.Image.Meta.(*frame.Meta).Shots = []frame.Shot{{HasAngle: true, Turn: 1}}
	return formats.Batches(batch)
}

func TestEverySettingCanChangeUnderAFileAndAKeeper(t *testing.T) {
	inNewFolder(t)
	cell := symmetry.Cell{A: 30, B: 30, C: 30, Alpha: 90, Beta: 90, Gamma: 90}
	settings := crystallography{Index: crystal.Index{Cell: cell}, Regions: detector.Regions{Regions: regionOf(t, "a=box:0,0,9,9")}}
	const neither, file, both = "", "file", "file master"
	changes := []struct {
		field  string
		value  any
		starts string
	}{
		{"Preprocess.Saturation", 85, "master"}, {"Preprocess.AddMask", &detector.AddedMask{Shapes: regionOf(t, "box:0,0,2,2")}, "master"},
		{"Preprocess.AddMask", &detector.AddedMask{Shapes: regionOf(t, "same=box:0,0,2,2")}, neither},
		{"Spots.KernelSize", 2, neither}, {"Spots.SigmaStrong", 4, neither}, {"Spots.MinSize", 2, neither}, {"Spots.HitSpots", 2, neither},
		{"Spots.IceRings", true, neither}, {"Spots.Checksum", true, neither}, {"Spots.Checksum", false, neither},
		{"Spots.Geometry", detector.Geometry{Distance: 0.2}, "master"},
		{"Profile.SolidAngle", true, neither}, {"Profile.SolidAngle", false, neither}, {"Profile.PolarisationFactor", 0.5, neither},
		{"Profile.Bins", 10, both}, {"Profile.Unit", "2theta", both}, {"Profile.Geometry", detector.Geometry{Distance: 0.2}, both},
		{"Profile.Max", 9, both}, {"Profile.Min", 1, both}, {"Profile.Geometry", detector.Geometry{}, neither},
		{"Regions.Regions", regionOf(t, "a=box:1,1,9,9"), neither}, {"Regions.Regions", []detector.Region(nil), neither},
		{"Regions.Regions", regionOf(t, "b=box:1,1,9,9"), both},
		{"Index.SpaceGroup", "P23", neither}, {"Index.MaxLattices", 2, neither}, {"Index.LatticeOnly", true, neither},
		{"Integrate.DMin", 4, neither}, {"Integrate.Polarisation", new(0.5), neither},
		{"Sweep.MinSize", 2, neither}, {"Sweep.Index", &crystal.Index{Cell: cell}, neither}, {"Sweep.Index", (*crystal.Index)(nil), neither},
	}
	system, err := baton.Start(baton.WithDevices("cpu"))
	check(t, err)
	defer system.Close()
	first := settings.graph()
	pipeline, err := system.Pipeline(first...)
	check(t, err)
	keeper, err := sinks.NewKeeper("k_master.h5", first, sinks.KeepOptions{DescribeResult: func(r *baton.Result) (*frame.Series, error) {
		return r.Settings.Graph[0].(detector.Preprocess).Describe(r.Input, r.Settings.Graph[1].(detector.Spots).Geometry)
	}})
	check(t, err)
	var sink *sinks.NeXus
	run := func(version int) {
		for result, err := range pipeline.Stream(t.Context(), speckled(), append(keeper.StreamOptions(), baton.WithSeriesEnds())...) {
			check(t, errors.Join(err, keeper.Add(result)))
			if sink != nil && !sink.Takes(result) {
				check(t, sink.Close())
				sink = nil
			}
			if sink == nil {
				sink, err = sinks.NewNeXus(fmt.Sprintf("results%02d.h5", version), first, sinks.NeXusOptions{})
			}
			check(t, errors.Join(err, sink.Add(result)))
		}
	}
	run(0)
	want := map[string]string{file: "0", "master": "0"}
	for _, change := range changes {
		module, name, _ := strings.Cut(change.field, ".")
		field := reflect.ValueOf(&settings).Elem().FieldByName(module).FieldByName(name)
		field.Set(reflect.ValueOf(change.value).Convert(field.Type()))
		version, err := pipeline.Reconfigure(settings.graph()...)
		check(t, err)
		run(version)
		for kind := range want {
			want[kind] += fmt.Sprint(map[bool]string{true: "\n", false: " "}[strings.Contains(change.starts, kind)], version)
		}
	}
	check(t, errors.Join(sink.Close(), keeper.Close()))
	got := filetest.Python(t, ".", fmt.Sprintf(`
import glob
for name in sorted(glob.glob("results*")) + %s:
    entry = h5py.File(name)["entry"]
    versions = entry["frames"].get("settings", [0])
    assert set(entry["frames/status"]) == {b"ok"} and all(v == 0 or f"settings_{v}" in entry["process"] for v in versions), entry["frames/cause"][()]
    assert entry["profile/count"][()].any(axis=1).all() and len(entry["results/index/indexed"]) == len(versions)
    print(*versions)
`, strings.ReplaceAll(fmt.Sprintf("%q", keeper.Totals().Masters), " ", ",")))
	if want := want[file] + "\n" + want["master"] + "\n"; got != want {
		t.Errorf("the files and masters hold the versions\n%swant\n%s", got, want)
	}
}

// A turn is a live series of some channels, which have one frame each.
type turn struct {
	name, path string
	channels   []string
	ends       bool
}

// keepTurns gives each frame its turn's number for its pixel.
func keepTurns(t *testing.T, options sinks.KeepOptions, turns ...turn) (masters []string) {
	t.Helper()
	asked := 0
	options.Live, options.Path = true, func(*baton.Result) string { asked++; return turns[asked-1].path }
	keeper, err := sinks.NewKeeper("k_master.h5", []modules.Module{probe{}}, options)
	check(t, err)
	for i, turn := range turns {
		var ends []*baton.Result
		for _, channel := range turn.channels {
			format := frame.Format{Width: 1, Height: 1, Sample: messages.Uint8, Series: frame.Series{Name: turn.name, Channel: channel}}
			batch := format.Batch(0, []byte{byte(i)})
			check(t, keeper.Add(&baton.Result{Batch: batch, Input: batch.Image}))
			ends = append(ends, &baton.Result{EndsSeries: true, Input: batch.Image})
		}
		for _, end := range ends {
			if turn.ends {
				check(t, keeper.Add(end))
			}
		}
	}
	check(t, keeper.Close())
	if asked != len(turns) {
		t.Errorf("%d paths were asked for, of %d series", asked, len(turns))
	}
	return keeper.Totals().Masters
}

func TestEachLiveSeriesCanHaveAPathOfItsOwn(t *testing.T) {
	inNewFolder(t)
	one, two := []string{"a"}, []string{"a", "b"}
	keepTurns(t, sinks.KeepOptions{}, turn{"9", "old_master.h5", one, true})
	got := keepTurns(t, sinks.KeepOptions{Replace: true},
		turn{"1", "in/{series}_master.h5", two, true}, turn{"1", "", one, true}, turn{"1", "x.nxs", one, false}, turn{"1", "old_master.h5", one, false},
		turn{"2", "", one, true}, turn{"2", "", one, true}, turn{"2", "", one, true})
	want := []string{
		"in/{series}_master.h5", "in/{series}_b_master.h5", "k_master.h5", "x.nxs", "old_part2_master.h5",
		"k_series2_master.h5", "k_series2_part2_master.h5", "k_series2_part3_master.h5",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
	for i, master := range want {
		expectKept(t, master, []byte{byte(max(i-1, 0))})
	}
	expectKept(t, "old_master.h5", []byte{0})
}

func TestASeriesWhosePathCannotBeWrittenIsKeptUnderItsUsualName(t *testing.T) {
	inNewFolder(t)
	check(t, os.WriteFile("file", nil, 0o666))
	var turns []turn
	for i, path := range []string{"no_suffix", "file/x_master.h5", strings.Repeat("x", 240) + "_master.h5", "nul\x00_master.h5"} {
		turns = append(turns, turn{fmt.Sprint(i), path, []string{"a"}, true})
	}
	notices := make(chan string, 100)
	got := keepTurns(t, sinks.KeepOptions{Notify: func(notice string) {
		if strings.Contains(notice, "usual name") {
			notices <- notice
		}
	}}, turns...)
	want := []string{"k_master.h5", "k_series1_master.h5", "k_series2_master.h5", "k_series3_master.h5"}
	if !slices.Equal(got, want) || len(notices) != len(want) {
		t.Fatalf("got %q, with %d notices", got, len(notices))
	}
	for i, master := range want {
		expectKept(t, master, []byte{byte(i)})
	}
}
