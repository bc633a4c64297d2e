package nxmx_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

const patient = time.Minute

// meanwhile takes a writer's steps, each after the reader has had time to find nothing.
func meanwhile(t *testing.T, step func(), steps int) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range steps {
			time.Sleep(80 * time.Millisecond)
			step()
		}
	}()
	t.Cleanup(func() { <-done })
}

func follow(t *testing.T, name string, timeout time.Duration, statuses string) {
	t.Helper()
	frames := filetest.Drain(t, open(t, name, nxmx.Options{Follow: timeout}), 1<<20)
	if got := filetest.Statuses(frames); got != statuses {
		t.Fatalf("got %s, want %s", got, statuses)
	}
	filetest.Compare(t, frames, 0, name)
}

func TestFollowFilesAsTheyAreCopied(t *testing.T) {
	t.Chdir(t.TempDir())
	meanwhile(t, filetest.Writer(t, `
os.mkdir("far")
run("far/run", [3, 3, 2], shape=(60, 60), nimages=8).close()
os.rename("far/run_master.h5.raw", "run_master.h5.raw")
for name in "master", 1, 3, 2:
    data = open(f"far/run_{name}.h5", "rb").read()
    pause()
    with open(f"run_{name}.h5", "wb", buffering=0) as f:
        f.write(data[:-3000])
        pause()
        f.write(data[-3000:])
`), 8)
	follow(t, "run_master.h5", patient, "oooooooo")
}

const growing = `
a = counts((6, 5, 7))
def grow(name, frames, swmr, **settings):
    with h5py.File(name, "w", **settings) as f:
        data = f.create_dataset(DATA, (0, 5, 7), "u2", maxshape=(None, 5, 7), chunks=(1, 5, 7), compression="gzip")
        if swmr:
            f.swmr_mode = True
        for i, frame in enumerate(frames):
            data.resize(i + 1, 0)
            data[i] = frame
            f.flush()
            pause()
`

func TestFollowAWriter(t *testing.T) {
	for name, script := range map[string]string{
		"SWMR, with no plan": `grow("run_master.h5", a, True, libver="latest")`,
		"SWMR":               `master("run", 2, nimages=6).close(); [grow(f"run_{i + 1}.h5", a[3 * i :][:3], True, libver="latest") for i in (0, 1)]`,
		"old format":         `master("run", 2, nimages=6).close(); [grow(f"run_{i + 1}.h5", a[3 * i :][:3], False) for i in (0, 1)]`,
		"new format":         `master("run", 2, nimages=6).close(); [grow(f"run_{i + 1}.h5", a[3 * i :][:3], False, libver="latest") for i in (0, 1)]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			meanwhile(t, filetest.Writer(t, growing+"expect('run_master.h5', a)\n"+script), 6)
			follow(t, "run_master.h5", patient, "oooooo")
		})
	}
}

func TestFollowGivesUpAndCanBeStopped(t *testing.T) {
	filetest.Fixtures(t, `run("run", [2, 2, 2, 2], [2, 4], nimages=8).close()`)
	follow(t, "run_master.h5", 60*time.Millisecond, "oommoomm")
	ctx, cancel := context.WithTimeout(t.Context(), 60*time.Millisecond)
	defer cancel()
	if _, err := rangeOf(t, open(t, "run_master.h5", nxmx.Options{Follow: time.Hour}), 2, 0).Next(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestWritersAreNeitherLockedOutNorMistaken(t *testing.T) {
	t.Chdir(t.TempDir())
	step := filetest.Writer(t, growing+`
for name in "old.h5", "swmr.h5", "closed.h5":
    expect(name, a)
data_file("closed.h5", a)
grow("old.h5", a[:1], False)
grow("swmr.h5", a[:1], True, libver="latest")
grow("new.h5", a[:1], False, libver="latest")
with h5py.File("closed.h5", "r+") as f:
    f[DS + "nimages"] = 7
pause()
`)
	for _, name := range []string{"old.h5", "swmr.h5"} {
		read(t, name, "o")
		filetest.Mentions(t, errors.New(strings.Join(open(t, name, nxmx.Options{}).Warnings(), "")), name, "writer", "--follow")
		step()
	}
	_, err := nxmx.Open(t.Context(), "new.h5", nxmx.Options{})
	filetest.Mentions(t, err, "new.h5", "writer", "--follow")

	filetest.Drain(t, open(t, "closed.h5", nxmx.Options{}), 1) // and it stays open
	step()
	read(t, "closed.h5", "oooooom")
}
