package sinks_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// This keeps the frames that have a count.
func ExampleKeeper() {
	folder, err := os.MkdirTemp("", "kept")
	if err != nil {
		log.Fatal(err)
	}
	source := &frame.Slice{Format: frame.Format{Width: 2, Height: 1, Sample: messages.Uint8}, Frames: [][]byte{{0, 0}, {3, 4}, {0, 0}, {0, 1}}}
	totals, err := keepFrames(filepath.Join(folder, "lit_master.h5"), source, sinks.KeepOptions{When: "sum"}, detector.Preprocess{})
	if err = errors.Join(err, os.RemoveAll(folder)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(totals.Kept[baton.KeptAsChosen], "of", totals.Frames, "in", filepath.Base(totals.Masters[0]))
	// Output: 2 of 4 in lit_master.h5
}

func keepFrames(path string, source formats.Source, options sinks.KeepOptions, graph ...modules.Module) (none sinks.KeepTotals, err error) {
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		return none, err
	}
	defer system.Close()
	pipeline, err := system.Pipeline(graph...)
	if err != nil {
		return none, err
	}
	keeper, err := sinks.NewKeeper(path, graph, options)
	if err != nil {
		return none, err
	}
	for result, err := range pipeline.Stream(context.Background(), source, keeper.StreamOptions()...) {
		if err == nil {
			err = keeper.Add(result)
		}
		if err != nil {
			return none, errors.Join(err, keeper.Close())
		}
	}
	err = keeper.Close() // which waits for the disk
	return keeper.Totals(), err
}

// rows returns frames of one row of bytes, from memory.
func rows(frames ...[]byte) *frame.Slice {
	return &frame.Slice{Format: frame.Format{Width: len(frames[0]), Height: 1, Sample: messages.Uint8}, Frames: frames}
}

func inNewFolder(t *testing.T) {
	t.Helper()
	filetest.Fixtures(t, "")
}

// keptPixels reads a master as it is now.
func keptPixels(t *testing.T, path string) (all [][]byte) {
	t.Helper()
	source, err := series.Open(t.Context(), []string{path}, series.Options{})
	check(t, err)
	for _, f := range filetest.Drain(t, source, 1) {
		check(t, f.Err)
		all = append(all, f.Pixels)
	}
	check(t, source.Close())
	return all
}

func expectKept(t *testing.T, path string, want ...[]byte) {
	t.Helper()
	if got := keptPixels(t, path); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("%s holds %v, want %v", path, got, want)
	}
}

// A listener is a sink that calls a function.
type listener struct {
	hear   func(*baton.Result) error
	closed int
}

func (l *listener) Add(result *baton.Result) error { return l.hear(result) }
func (l *listener) Close() error                   { l.closed++; return nil }

func TestAKeeperTellsOfEachFrameOnceItIsInTheFile(t *testing.T) {
	inNewFolder(t)
	var heard []string
	then := &listener{hear: func(r *baton.Result) error {
		heard = append(heard, fmt.Sprint(r.Frame, " ", r.Stored.Why))
		if r.Stored.File == "" {
			return nil
		}
		kept, err := series.Open(t.Context(), []string{"k%b_master.h5"}, series.Options{First: r.Stored.Row})
		if err == nil {
			err = kept.Close()
		}
		return err
	}}
	options := sinks.KeepOptions{When: "sum", Choose: func(r *baton.Result) bool { return r.Frame != 2 }, Then: then}
	_, err := keepFrames("k%b_master.h5", rows([]byte{0, 0}, []byte{1, 2}, []byte{3, 4}, []byte{5}, []byte{6, 7}), options, detector.Preprocess{})
	check(t, err)
	if want := []string{"0 ", "1 chosen", "2 ", "3 unjudged", "4 chosen"}; !slices.Equal(heard, want) || then.closed != 1 {
		t.Errorf("the sink heard %q and was closed %d times, want %q", heard, then.closed, want)
	}
	expectKept(t, "k%b_master.h5", []byte{1, 2}, []byte{6, 7})
	filetest.Python(t, ".", `
with h5py.File("k%b_master.h5") as f:
    assert list(f["entry/frames/frame"]) == [1, 4] and list(f["entry/missing/frame"]) == [3]
    assert open(f["entry/missing/remains"].asstr()[0], "rb").read() == bytes([5])
`)
}

func TestTheFailureOfTheSinkAfterAKeeperLeavesItsFilesWhole(t *testing.T) {
	inNewFolder(t)
	deaf := errors.New("deaf")
	_, err := keepFrames("k_master.h5", rows([]byte{1, 2}), sinks.KeepOptions{Then: &listener{hear: func(*baton.Result) error { return deaf }}}, detector.Preprocess{})
	if !errors.Is(err, deaf) {
		t.Errorf("got %v", err)
	}
	expectKept(t, "k_master.h5", []byte{1, 2})
}

func TestWithoutItsStreamOptionsAKeeperReadsFramesAgain(t *testing.T) {
	inNewFolder(t)
	system, err := baton.Start(baton.WithDevices("cpu"))
	check(t, err)
	defer system.Close()
	keep := func(path string, graph ...modules.Module) (failure error) {
		pipeline, err := system.Pipeline(graph...)
		check(t, err)
		keeper, err := sinks.NewKeeper(path, graph, sinks.KeepOptions{})
		check(t, err)
		for result, err := range pipeline.Stream(t.Context(), rows([]byte{1, 2}, []byte{3, 4})) {
			check(t, err)
			failure = errors.Join(failure, keeper.Add(result))
		}
		return errors.Join(failure, keeper.Close())
	}
	check(t, keep("k_master.h5", detector.Preprocess{}))
	expectKept(t, "k_master.h5", []byte{1, 2}, []byte{3, 4})
	filetest.Mentions(t, keep("sum_master.h5", detector.Preprocess{Sum: 2}), "StreamOptions")
}

func TestAKeeperRefusesWhatItCannotDoBeforeAnyFrame(t *testing.T) {
	inNewFolder(t)
	keep := func(options sinks.KeepOptions, pixels ...byte) error {
		_, err := keepFrames("k_master.h5", rows(pixels), options, detector.Preprocess{})
		return err
	}
	filetest.Mentions(t, keep(sinks.KeepOptions{When: "hit"}, 1), `"hit"`)
	filetest.Mentions(t, keep(sinks.KeepOptions{Others: 2}, 1), "from 0 to 1")
	check(t, keep(sinks.KeepOptions{}, 2))
	if err := keep(sinks.KeepOptions{}, 3); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v, for a name that is taken", err)
	}
	filetest.Mentions(t, keep(sinks.KeepOptions{Replace: true, Inputs: []string{"k_data_000001.h5"}}, 4), "is an input")
	expectKept(t, "k_master.h5", []byte{2})
	check(t, keep(sinks.KeepOptions{Replace: true}, 5))
	expectKept(t, "k_master.h5", []byte{5})
}

func TestAMasterListsWorkersThatTakeManyTurns(t *testing.T) {
	inNewFolder(t)
	const frames = 1200
	var results [2][]*baton.Result
	var want [][]byte
	for i := range frames {
		want = append(want, []byte{byte(i / 200), byte(i % 200)})
	}
	for worker := range results {
		then := &listener{hear: func(r *baton.Result) error { results[worker] = append(results[worker], r); return nil }}
		_, err := keepFrames("k_master.h5", rows(want...), sinks.KeepOptions{Worker: true, Then: then}, detector.Preprocess{})
		check(t, err)
	}
	keeper, err := sinks.NewKeeper("own_master.h5", []modules.Module{detector.Preprocess{}}, sinks.KeepOptions{})
	check(t, err)
	for i := range frames {
		check(t, keeper.Add(results[i%2][i]))
	}
	check(t, keeper.Close())
	expectKept(t, "own_master.h5", want...)
}

func TestSettingsThatTheTablesCannotTakeStartAnotherMaster(t *testing.T) {
	inNewFolder(t)
	system, err := baton.Start(baton.WithDevices("cpu"))
	check(t, err)
	defer system.Close()
	graph := func(name string) []modules.Module {
		var region detector.Region
		check(t, region.UnmarshalText([]byte(name+"=box:0,0,1,1")))
		return []modules.Module{detector.Preprocess{}, detector.Regions{Regions: []detector.Region{region}}}
	}
	pipeline, err := system.Pipeline(graph("a")...)
	check(t, err)
	var notices []string
	keeper, err := sinks.NewKeeper("k_master.h5", graph("a"), sinks.KeepOptions{Notify: func(notice string) { notices = append(notices, notice) }})
	check(t, err)
	for _, pixels := range [][]byte{{1, 2}, {3, 4}} {
		for result, err := range pipeline.Stream(t.Context(), rows(pixels), keeper.StreamOptions()...) {
			check(t, errors.Join(err, keeper.Add(result)))
		}
		_, err = pipeline.Reconfigure(graph("b")...)
		check(t, err)
	}
	check(t, keeper.Close())
	expectKept(t, "k_master.h5", []byte{1, 2})
	expectKept(t, "k_part2_master.h5", []byte{3, 4})
	filetest.Mentions(t, errors.New(fmt.Sprint(notices)), "regions' names")
	filetest.Python(t, ".", `
f, g = h5py.File("k_master.h5")["entry"], h5py.File("k_part2_master.h5")["entry"]
assert list(f["regions/name"]) == [b"a"] and f["regions/sum"][()].tolist() == [[1]] and "settings" not in f["frames"]
assert list(g["regions/name"]) == [b"b"] and g["regions/sum"][()].tolist() == [[3]] and list(g["frames/settings"]) == [1]
`)
}
