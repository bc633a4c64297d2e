package series_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func monitoring(name string) series.Options { return series.Options{Monitors: &[]string{name}} }

// expectReadings compares a source's readings, as its batches are announced, with a list that has - for none.
func expectReadings(t *testing.T, source *series.Source, want string) {
	t.Helper()
	name, got := (*source.Options().Monitors)[0], []string{}
	for {
		batch, err := source.Next(t.Context(), 3*5*7)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		for _, shot := range batch.Image.Meta.(*frame.Meta).Shots {
			text := "-"
			if value, ok := shot.Monitor(name); ok {
				text = fmt.Sprint(value)
			}
			got = append(got, text)
		}
		filetest.Unpack(batch)
	}
	if strings.Join(got, " ") != want {
		t.Errorf("%s of %s: got %s, want %s", name, source.Title(), got, want)
	}
}

const monitoredRuns = `
for stem, first in ("a", 1), ("b", 11):
    with run(stem, [2, 2], nimages=4) as f:
        i0 = np.arange(first, first + 4)
        f["entry/control/data"] = i0
        f["entry/control"].attrs["NX_class"] = "NXmonitor"
        f["entry/instrument/diode/I0"] = i0.astype(">f4") / 2
        f["entry/measurement/I0"] = h5py.SoftLink("/entry/instrument/diode/I0")
        f["entry/measurement/i0"] = -i0
        f["entry/current"], f["entry/once"], f["entry/grid"], f["entry/short"], f["entry/title"] = 200.5, [7], i0.reshape(2, 2), i0[:3], "x"
        f["entry/a/twice"], f["entry/b/twice"], f["other/current"], f["other/far"] = i0, i0, 1, 3
        f["entry/dangling"] = h5py.ExternalLink("gone.h5", "i0")
with run("aborted", [2, 2], absent=[2], nimages=4) as f:
    f["entry/i0"] = [1, 2]
with h5py.File("channels.h5", "w") as f:
    f[DATA], f["i0"] = counts((3, 2, 5, 7)), [1, 2, 3]
`

func TestMonitorsInDataSets(t *testing.T) {
	filetest.Fixtures(t, monitoredRuns)
	for name, want := range map[string]string{
		"/entry/control/data": "1 2 3 4", "entry/control": "1 2 3 4", "control": "1 2 3 4", "CONTROL": "1 2 3 4", "measurement/I0": "0.5 1 1.5 2",
		"I0": "0.5 1 1.5 2", "i0": "-1 -2 -3 -4", "current": "200.5 200.5 200.5 200.5", "once": "7 7 7 7", "grid": "1 2 3 4", "far": "3 3 3 3",
	} {
		expectReadings(t, open(t, monitoring(name), "a_master.h5"), want)
	}
	part := monitoring("control")
	part.First, part.End = 3, 6
	expectReadings(t, open(t, part, "a_master.h5", "b_master.h5"), "4 11 12")
	expectReadings(t, open(t, monitoring("control"), "[ab]_*.h5"), "1 2 3 4 11 12 13 14")
	expectReadings(t, open(t, monitoring("i0"), "aborted_master.h5"), "1 2 - -")
	expectReadings(t, open(t, monitoring("i0"), "channels.h5"), "1 1 2 2 3 3")
	expectReadings(t, open(t, monitoring("control"), "a_master.h5:/entry/data/data_000002"), "3 4")
}

func TestUnusableDataSetsAreRefused(t *testing.T) {
	filetest.Fixtures(t, monitoredRuns)
	for name, cause := range map[string]string{
		"short": "/entry/short has 3 values, and there are 4 frames", "absent": "no data set", "/entry/absent": "no such", "title": "text",
		"twice": "/entry/a/twice or /entry/b/twice", "/entry/a": "group", "/entry/dangling": "gone.h5",
	} {
		for _, input := range []string{"a_master.h5", "[ab]_*.h5"} {
			_, err := series.Open(t.Context(), []string{input}, monitoring(name))
			filetest.Mentions(t, err, "a_master.h5", "the monitor "+name, cause)
		}
	}
	_, err := series.Open(t.Context(), []string{"a_master.h5", "channels.h5"}, monitoring("control"))
	filetest.Mentions(t, err, "channels.h5", "the monitor control")
}

func TestAFollowedFrameWaitsForItsMonitor(t *testing.T) {
	for name, create := range map[string]string{"appended": "(0,), maxshape=(None,)", "with room ahead": "(4,)"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			step := filetest.Writer(t, `
f = h5py.File("a.h5", "w", libver="latest")
data = f.create_dataset(DATA, data=counts((3, 5, 7)), maxshape=(None, 5, 7), chunks=(1, 5, 7))
i0 = f.create_dataset("i0", `+create+`, dtype="f8", chunks=(1,))
f.swmr_mode = True
for i, value in enumerate([5, 0, 7, 8]):
    if i == 3:
        data.resize(4, 0)
        data[3] = 1
    if i >= len(i0):
        i0.resize(i + 1, 0)
    i0[i] = value
    f.flush()
    pause()
f.close()
`)
			options := monitoring("i0")
			options.Follow = time.Minute
			source, done := open(t, options, "a.h5"), make(chan struct{})
			go func() {
				defer close(done)
				for range 4 {
					time.Sleep(80 * time.Millisecond)
					step()
				}
			}()
			expectReadings(t, source, "5 0 7 8")
			<-done
		})
	}
}

func TestMonitorsInHeaders(t *testing.T) {
	filetest.Fixtures(t, `
for i, keys in enumerate(["Mon = 5 ; counter_mne = sec bm ; counter_pos = 1 9 ; Title = x ;", "", "mon = 0 ;"]):
    header = f"{{\nDataType = UnsignedByte ;\nDim_1 = 7 ;\nDim_2 = 5 ;\n{keys}\n}}\n"
    open(f"a_{i}.edf", "wb").write(header.encode() + bytes(35))
`)
	expectReadings(t, open(t, monitoring("MON"), "a_#.edf"), "5 - 0")
	for _, name := range []string{"i0", "Title"} {
		_, err := series.Open(t.Context(), []string{"a_#.edf"}, monitoring(name))
		filetest.Mentions(t, err, "the monitor "+name, "a_0.edf", "counter/bm, counter/sec, dim_1, dim_2, mon")
	}
}
