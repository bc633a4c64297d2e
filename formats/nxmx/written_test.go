package nxmx_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// available reads the frames that a followed data set gives without a further step of its writer.
func available(t *testing.T, dataset *nxmx.Dataset) (frames []filetest.Frame) {
	t.Helper()
	for {
		ctx, cancel := context.WithCancel(t.Context())
		batch, err := dataset.Next(cancelOnWait{ctx, cancel}, 1<<20)
		if cancel(); err != nil {
			if !errors.Is(err, context.Canceled) && !errors.Is(err, io.EOF) {
				t.Fatal(err)
			}
			return frames
		}
		frames = append(frames, filetest.Unpack(batch)...)
	}
}

// cancelOnWait is cancelled as soon as anything waits on it.
type cancelOnWait struct {
	context.Context
	cancel func()
}

func (c cancelOnWait) Done() <-chan struct{} {
	c.cancel()
	return c.Context.Done()
}

// ahead writes 7 frames, of which the third is blank, in halves, into room that was made before.
const ahead = `
a = counts((7, 6, 7)) | 1
a[2] = 0
expect("run.h5", a)
def write(grow=0, early=False, swmr=True, order=range(7), shape=(7,), **settings):
    dcpl = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    dcpl.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY if early else h5py.h5d.ALLOC_TIME_DEFAULT)
    with h5py.File("run.h5", "w", libver="latest" if swmr else "earliest") as f:
        data = f.create_dataset(DATA, (0, 6, 7) if grow else (*shape, 6, 7), "u2", maxshape=(None, 6, 7) if grow else None, dcpl=dcpl, **settings)
        if swmr:
            f.swmr_mode = True
        for i in order:
            if grow and i == len(data):
                data.resize(min(i + grow, 7), 0)
            for rows in slice(3), slice(3, 6):
                f.flush()
                pause()
                data[(*np.unravel_index(i, shape), rows)] = a[i, rows]
        f.flush()
        pause()
    pause()
`

func TestFramesAreOKOnlyOnceWritten(t *testing.T) {
	for _, c := range []struct {
		settings string
		early    int // the frames that come before the file is closed
	}{
		{`grow=1, chunks=(3, 6, 7)`, 6},
		{`grow=3, chunks=(3, 6, 7), compression="gzip"`, 6},
		{`grow=7, chunks=(4, 4, 4), fillvalue=9`, 6},
		{`chunks=(3, 6, 7), compression="gzip"`, 2},
		{`chunks=(1, 6, 7), early=True`, 2},
		{`chunks=(1, 6, 7), early=True, compression="gzip", fillvalue=9`, 2},
		{`chunks=(1, 6, 7), data=0 * a`, 2},
		{`chunks=(1, 6, 7), data=0 * a, compression="gzip"`, 2},
		{`swmr=False`, 2},
		{`chunks=(1, 7, 6, 7), shape=(1, 7), order=[6, 5, 4, 3, 2, 1, 0]`, -1},
	} {
		t.Run(c.settings, func(t *testing.T) {
			t.Chdir(t.TempDir())
			step := filetest.Writer(t, ahead+"write("+c.settings+")")
			dataset := open(t, "run.h5", nxmx.Options{Follow: patient})
			var frames []filetest.Frame
			for i := range 14 {
				if c.early >= 0 || i != 13 { // out of order, half a frame cannot be told from a whole one
					frames = append(frames, available(t, dataset)...)
				}
				step()
			}
			if frames = append(frames, available(t, dataset)...); len(frames) < c.early {
				t.Errorf("%d frames came while the file was open, want %d", len(frames), c.early)
			}
			step()
			frames = append(frames, filetest.Drain(t, dataset, 1<<20)...)
			if filetest.Compare(t, frames, 0, "run.h5"); filetest.Statuses(frames) != "ooooooo" {
				t.Errorf("got %s", filetest.Statuses(frames))
			}
		})
	}
}

func TestAStalledWriterLeavesFramesMissing(t *testing.T) {
	t.Chdir(t.TempDir())
	step := filetest.Writer(t, ahead+`write(chunks=(4, 6, 7))`)
	for range 4 {
		step()
	}
	filetest.Mentions(t, read(t, "run.h5", "oommmmm")[2].Err, "run.h5", "blank", "writer")
	follow(t, "run.h5", time.Millisecond, "oommmmm")
}

func TestAShortFileKeepsLaterNumbers(t *testing.T) {
	filetest.Fixtures(t, `
def case(stem, lengths, full=4, absent=(), **settings):
    a = counts((full * len(lengths), 5, 7))
    for i, length in enumerate(lengths):
        if i + 1 not in absent:
            data_file(f"{stem}_{i + 1}.h5", a[full * i :][:length])
    master(stem, len(lengths), **settings).close()
    expect(stem + "_master.h5", a)
case("planned", [4, 2, 4, 4], nimages=16)
case("unplanned", [4, 2, 4, 1])
case("triggers", [4, 2, 4], nimages=1)
case("first", [1, 4], nimages=8)
case("tail", [4, 2, 3], nimages=11)
case("lost", [2, 4, 4], absent=[2], nimages=12)
run("meant", [4, 2, 4], numbers=False, nimages=10).close()
run("numbered", [4, 2, 4]).close()
`)
	for stem, statuses := range map[string]string{
		"planned": "oooooommoooooooo", "unplanned": "oooooommooooo", "triggers": "oooooommoooo", "first": "ommmoooo",
		"tail": "oooooommooo", "lost": "oommmmmmoooo", "meant": "oooooooooo", "numbered": "oooooooooo",
	} {
		frames := read(t, stem+"_master.h5", statuses)
		if at := strings.Index(statuses, "m"); at >= 0 {
			filetest.Mentions(t, frames[at].Err, stem+"_", "ends after")
		}
	}
	follow(t, "planned_master.h5", time.Millisecond, "oooooommoooooooo")
}
