package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
)

func storedSummary(t *testing.T) (s summary.Summary) {
	t.Helper()
	mustSucceed(t, json.Unmarshal(contentOf(t, "s.json"), &s))
	return s
}

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %s, want %s", what, asJSON(got), asJSON(want))
	}
}

func TestTheStateIsTrueFromNoDetectorToTheEnd(t *testing.T) {
	address := freeLoopbackAddress(t)
	c := serving(t, address+" --summary s.json")
	if valid, faults := c.description.ValidateDocument(); !valid || !strings.HasPrefix(c.url, "http://127.0.0.1:") {
		t.Errorf("%s has the faults %s", c.url, asJSON(faults))
	}
	c.awaitState("waiting", "nothing answers")
	detector := newPlayer(t, address)
	c.awaitState("waiting", "to start a series")
	next := c.listen("")
	detector.play(7, 20, 0)
	detector.start(7, 5)
	detector.image(0, spotted(3))
	c.awaitLines(3)
	c.awaitState("running", "series 7")
	c.interrupt()

	var events []string
	var last frameLine
	for name, data := next(); name != ""; name, data = next() {
		if last = data; name != "state" {
			events = append(events, fmt.Sprint(name, " ", data["id"], data["frame"]))
		}
	}
	expectEqual(t, "events", strings.ReplaceAll(strings.ReplaceAll(strings.Join(events, ","), "<nil> ", ""), " <nil>", ""),
		"start 1,result 0,result 1,summary 1,end 1,start 2,result 0,summary 2,end 2")
	if last["state"] != "stopped" || last["partial"] != true || last["reason"] != "it was interrupted" {
		t.Errorf("the last event is %v", last)
	}
	c.ends(exitInterrupted)
	stored := storedSummary(t)
	expectEqual(t, "the stored states", []any{stored.State.State, stored.Partial, stored.Series[0].State, stored.Series[1].State, *stored.Series[0].Hits},
		[]any{"stopped", true, "complete", "partial", 1})
}

func TestResultsAndLossesAreGivenByRange(t *testing.T) {
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address())
	detector.shot = frame.Shot{Start: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Angle: 12.5, HasAngle: true}
	detector.play(4, 1)
	detector.start(5, 8)
	for _, number := range []int{0, 1, 4, 5, 6} {
		detector.image(number, spotted(number))
	}
	detector.end()
	series := c.awaitSeries(2)
	const cause = "the frame was announced and never came"
	expectEqual(t, "losses", series.Lost, []summary.Loss{{First: 2, Last: 3, Status: "missing", Cause: cause}, {First: 7, Last: 7, Status: "missing", Cause: cause}})
	expectEqual(t, "counts", series.Frames, summary.Counts{Total: 8, OK: 5, Missing: 3})
	expectEqual(t, "the series alone", fetch[summary.Series](c, "/series/2"), series)

	type page struct {
		Results []frameLine
		Next    *int
	}
	c.awaitLines(9)
	lines := c.lines()
	expectEqual(t, "a range", fetch[page](c, "/results?from=1&to=6&limit=3"), page{lines[2:5], new(4)})
	expectEqual(t, "its rest", fetch[page](c, "/results?from=4&to=6"), page{Results: lines[5:7]})
	expectEqual(t, "an earlier series", fetch[page](c, "/results?series=1"), page{Results: lines[:1]})
	expectEqual(t, "the shot", []any{lines[0]["time"], lines[0]["angle"], lines[0]["series_unique_id"]}, []any{"2026-01-02T03:04:05.000000000Z", 12.5, "unique"})
	c.refuses(http.StatusNotFound, http.MethodGet, "/results?series=3", "", "no series")
	c.refuses(http.StatusNotFound, http.MethodGet, "/series/3", "", "no series")
	c.refuses(http.StatusUnprocessableEntity, http.MethodGet, "/results?from=-1", "", `"detail":"query.from`)
	c.refuses(http.StatusUnprocessableEntity, http.MethodGet, "/results?form=1", "", "query.form")
}

func (c *apiClient) pixels(path string) []int32 {
	c.Helper()
	return kernels.View[int32](c.call(http.StatusOK, http.MethodGet, path, ""))
}

func TestAStreamHoldsItsLatestFramesAndHitsWithinTheBudget(t *testing.T) {
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address()+" --backlog 1kB --viewer-memory 300kB --region a=box:0,0,10,10")
	detector.play(1, slices.Concat([]int{25, 2, 17}, make([]int, 40), []int{3})...)
	c.awaitSeries(1)
	c.patch(`{"spots":{"min_size":5},"preprocess":{"saturation":50}}`) // the frames keep the settings that they had

	recent := fetch[viewer.Recent](c, "/frames")
	expectEqual(t, "hits", recent.Hits, []viewer.Ref{{Series: 1, Frame: 2}, {Series: 1, Frame: 0}})
	if held := len(recent.Frames); held < 2 || held*spottedSide*spottedSide*2 > 150_000 || recent.FollowFrame.Frame != 43 || recent.FollowHit.Frame != 2 {
		t.Errorf("got %s", asJSON(recent))
	}
	for number, spots := range map[int]int{0: 25, 2: 17, 42: 0, 43: 3} {
		shown := fetch[viewer.Frame](c, fmt.Sprint("/frames/", number))
		if len(shown.Spots) != spots || shown.Settings != 0 || len(shown.Rings) == 0 || shown.Profile == nil || len(shown.Regions) != 1 {
			t.Errorf("frame %d is %.600s", number, asJSON(shown))
		}
		for i, value := range c.pixels(fmt.Sprintf("/frames/%d/pixels", number)) {
			if want := spotted(spots)[i]; value != int32(want) {
				t.Fatalf("pixel %d of frame %d is %d, want %d", i, number, value, want)
			}
		}
	}
	expectEqual(t, "a window", c.pixels("/frames/43/pixels?series=1&x=2&y=4&width=9&height=4&bin=4"), []int32{1, spotCounts, 1})
	pixel := fetch[viewer.Pixel](c, "/frames/43/pixel?x=6&y=7")
	if want := 1 / (2 * math.Sin(math.Atan(math.Hypot(25.5, 24.5)/100)/2)); *pixel.Value != spotCounts || math.Abs(pixel.Resolution-want) > 1e-6 {
		t.Errorf("got %s, want a resolution of %v", asJSON(pixel), want)
	}
	c.refuses(http.StatusGone, http.MethodGet, "/frames/1", "", "no longer held")
	c.refuses(http.StatusGone, http.MethodGet, "/frames/1/pixels", "", "no longer held")
	c.refuses(http.StatusNotFound, http.MethodGet, "/frames/44", "", "frame 44")
	c.refuses(http.StatusUnprocessableEntity, http.MethodGet, "/frames/43/pixel?x=64&y=0", "", "64 rows of 64")
}

func TestAnyFrameOrSumOfFilesIsReadAgain(t *testing.T) {
	keepFixtures(t, `
for name, first in ("a.h5", 0), ("b.h5", 100):
    with h5py.File(name, "w") as f:
        f["entry/data/data"] = np.arange(first, first + 100, dtype="u2")[:, None, None] * np.ones((1, 4, 5), "u2")`)
	for flags, want := range map[string][2]int{"": {107, 107}, " --sum 3 --keep k_master.h5 --keep-frames all": {105, 105 + 106 + 107}} {
		c := serving(t, "a.h5 b.h5 --stay --no-spots"+flags)
		if state := c.awaitState("stopped", "the input has ended"); state.Partial || c.lines()[0]["spots"] != nil {
			t.Errorf("got %+v and %v", state, c.lines()[0])
		}
		expectEqual(t, "the frame", fetch[viewer.Frame](c, "/frames/107").Ref, viewer.Ref{Series: 2, Frame: want[0]})
		expectEqual(t, "its pixels", c.pixels("/frames/107/pixels"), slices.Repeat([]int32{int32(want[1])}, 20))
		c.refuses(http.StatusConflict, http.MethodPatch, "/settings", `{}`, "has stopped")
		c.refuses(http.StatusConflict, http.MethodPut, "/next-series", `{}`, "only the series of a stream")
		c.interrupt()
		c.ends(exitDone, "still serving")
	}
}

func TestTwoPlannedGridsGiveAPositionAndFilesOfTheirOwn(t *testing.T) {
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address()+" --keep kept/run_master.h5")
	const grid = `{"name":%q,"grid":{"columns":3,"rows":2,"snake":true,"angle":%d,"origin":{"x":1,"y":2,"z":3},"column_step":{"x":0.1},"row_step":{%q:-0.2}}}`
	c.call(http.StatusOK, http.MethodPut, "/next-series", `{"name":"dropped"}`)
	c.call(http.StatusOK, http.MethodDelete, "/next-series", "")
	detector.play(1, 20)
	c.awaitSeries(1)
	c.call(http.StatusOK, http.MethodPut, "/next-series", fmt.Sprintf(grid, "puck/flat.h5", 0, "y"))
	expectEqual(t, "the plan", fetch[struct{ Name string }](c, "/next-series").Name, "puck/flat")
	detector.play(2, 0, 0, 0, 24, 16, 3)
	flat := c.awaitSeries(2)
	expectEqual(t, "the plan that is left", fetch[struct{ Name string }](c, "/next-series").Name, "")
	c.refuses(http.StatusConflict, http.MethodPut, "/next-series", `{"name":"puck/flat"}`, "exists")
	c.call(http.StatusOK, http.MethodPut, "/next-series", fmt.Sprintf(grid, "side", 90, "z"))

	// The answer does not wait for the end message.
	next := c.listen("?results=false")
	detector.start(3, 6)
	for number, spots := range []int{0, 16, 24, 0, 0, 0} {
		detector.image(number, spotted(spots))
	}
	name, data := next()
	for ; name != "summary"; name, data = next() {
	}
	var side summary.Series
	mustSucceed(t, json.Unmarshal([]byte(asJSON(data)), &side))
	rounded := func(values ...float64) string { return fmt.Sprintf("%.4f", values) }
	crystal, position := flat.Crystals[0], side.Crystals3D[0]
	expectEqual(t, "the first grid", rounded(crystal.CentreOfMass[0], crystal.CentreOfMass[1], float64(crystal.Total)), rounded(2.1, 1.5, 40))
	expectEqual(t, "the motors", rounded(position.Motors["x"], position.Motors["y"], position.Motors["z"]), rounded(1.16, 1.8, 3))
	expectEqual(t, "the state and the partner", []any{side.State, side.PairedWith}, []any{"running", 2})
	expectEqual(t, "the map", fetch[centring.Map](c, "/series/2/grid").Scores, []int64{0, 0, 0, 3, 16, 24})
	expectEqual(t, "the series by name", fetch[struct{ Series []summary.Series }](c, "/series?name=puck/flat").Series, []summary.Series{flat})
	detector.end()
	detector.play(4, 21)
	c.awaitLines(14)
	c.interrupt()
	c.ends(exitInterrupted)
	inPython(t, `
same(column("kept/puck/flat.h5", "frames/spots"), [0, 0, 0, 24, 16, 3])
same(column("kept/puck/flat_master.h5", "frames/frame"), [3, 4])
same(column("kept/side.h5", "frames/spots"), [0, 16, 24, 0, 0, 0])
same(column("kept/side_master.h5", "frames/frame"), [1, 2])
same(sorted(glob.glob("kept/run*_master.h5")), ["kept/run_master.h5", "kept/run_series4_master.h5"])`)
}

func TestAPlanGoesToItsSeriesWhenFirstFramesNeverCome(t *testing.T) {
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address())
	c.call(http.StatusOK, http.MethodPut, "/next-series", `{"name":"retry","grid":{"columns":2,"rows":3}}`)
	detector.start(1, 3)
	detector.start(2, 2)
	detector.image(1, spotted(0))
	detector.end()
	aborted, retry := c.awaitSeries(1), c.awaitSeries(2)
	expectEqual(t, "names and states", []string{aborted.Name, aborted.State, retry.Name, retry.State}, []string{"", "partial", "retry", "complete"})
	expectEqual(t, "the last warning", retry.Warnings[len(retry.Warnings)-1], "only 2 of the grid's 6 cells have had a frame, so crystals may be cut or absent")
}

func TestEachMasterOfFilesIsAGridUnlessItIsOneRow(t *testing.T) {
	keepFixtures(t, `
for name, pattern in dict(a="....xx", b="x..x..", r0="...", r1=".xx").items():
    with h5py.File(name + ".h5", "w") as f:
        f["entry/data/data"] = shots(pattern)`)
	for inputs, want := range map[string][][2]float64{
		"a.h5 b.h5":             {{2, 1.5}, {0.5, 1}},
		"a.h5 b.h5 --frames 8:": {{0.5, 1.5}},
		"r0.h5 r1.h5":           {{2, 1.5}},
		"r0.h5 r1.h5 --snake":   {{1, 1.5}},
	} {
		framesLine(t, inputs+" --grid 3 --summary s.json").ends(exitDone, "summary  s.json")
		var got [][2]float64
		for _, series := range storedSummary(t).Series {
			for _, crystal := range series.Crystals {
				got = append(got, crystal.CentreOfMass)
			}
		}
		expectEqual(t, inputs, got, want)
	}
	putFile(t, "0.h5", "junk")
	framesLine(t, "0.h5 a.h5 b.h5 --grid 3 --summary s.json").ends(exitFailed)
	expectEqual(t, "the crystal after a damaged master", storedSummary(t).Series[1].Crystals[0].CentreOfMass[1], 1.5)
	framesLine(t, "absent.h5 --summary s.json").ends(exitFailed)
	expectEqual(t, "the summary after a refused run", len(storedSummary(t).Series) > 0, true)
}

func TestSeriesArePublishedOnlyOnRequestAndInOrder(t *testing.T) {
	for flags, want := range map[string]string{
		"":                                     "0 1 0",
		" --publish-series":                    "start 0 1 summary end start 0 summary end",
		" --publish-series --keep k_master.h5": "start 0 1 summary end start 0 summary end",
	} {
		t.Chdir(t.TempDir())
		detector, address := newPlayer(t, "0"), freeLoopbackAddress(t)
		messages := startPython(t, "zmq", `
import sys, zmq
socket = zmq.Context().socket(zmq.SUB)
socket.subscribe(""), socket.connect(sys.argv[1]), print(flush=True)
socket.rcvtimeo = 60_000
print(*(m.get("event", m.get("frame")) for m in (socket.recv_json() for _ in sys.argv[2].split())))`, address, want)
		messages.Scan()
		run := framesLine(t, detector.sender.Address()+" --series 2 --publish "+address+flags)
		detector.play(1, 20, 0)
		detector.play(2, 20)
		run.ends(exitDone)
		messages.Scan()
		expectEqual(t, flags, messages.Text(), want)
	}
}

func TestHotPixelsAreNamedAndMaskedAndLeftOutOfTheAdvice(t *testing.T) {
	keepFixtures(t, `
frames = shots("." * 30)
frames[:, 3, 9], frames[:, 20, 40] = 2000, 900
with h5py.File("a.h5", "w") as f:
    f["entry/data/data"] = frames`)
	framesLine(t, "a.h5 --saturation 1000").ends(exitDone, "attenuate", "--hot-pixels finds them")
	run := framesLine(t, "a.h5 --saturation 1000 --hot-pixels hot.npy --summary s.json").ends(exitDone, "2 pixels, at x,y 9,3; 40,20", "hot.npy")
	if strings.Contains(run.stderr.String(), "attenuate") {
		t.Error(&run.stderr)
	}
	expectEqual(t, "the summary's", storedSummary(t).Series[0].HotPixels, []summary.HotPixel{{X: 9, Y: 3, Frames: 30}, {X: 40, Y: 20, Frames: 30}})
	inPython(t, `same(np.argwhere(np.load("hot.npy")), [[3, 9], [20, 40]])`)
	expectEqual(t, "masked", framesLine(t, "a.h5 --add-mask hot.npy").ends(exitDone).lines()[0]["masked"], any(2.0))
	framesLine(t, "a.h5 --frames :3 --hot-pixels few.npy").ends(exitDone, "few.npy is not written")
	if _, err := os.Stat("few.npy"); err == nil {
		t.Error("three frames gave a mask")
	}
}

func TestFlagsOfTheServiceThatCannotBeHonouredAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for flags, want := range map[string]string{
		"--stay":                       "need --http",
		"--http 0 --root absent":       "no folder",
		"--http 0 --viewer-memory 1GB": "for a stream",
		"--no-spots --index":           "contradicts",
		"--no-spots --keep a.h5":       "contradicts",
		"--summary a.h5":               "does not end in .json",
		"--publish-series":             "needs --publish",
	} {
		framesLine(t, "a.h5 "+flags).ends(exitUsage, want)
	}
}
