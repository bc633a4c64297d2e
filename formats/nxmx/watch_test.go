package nxmx_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// changes writes inputs of 6 frames, and then does to each what its name says.
const changes = `
import shutil
a, b = counts((9, 30, 40)), counts((9, 30, 40))
todo = []
def single(name, change, **settings):
    with h5py.File(name + ".h5", "w") as f:
        f.create_dataset(DATA, data=a[:6], **settings)
    expect(name + ".h5", a)
    os.utime(name + ".h5", (0, 0))
    todo.append(lambda: change(name + ".h5"))
def several(stem, which, change):
    run(stem, [2, 2, 2], saturation_value=1).close()
    for part in "master", 1, 2, 3:
        os.utime(f"{stem}_{part}.h5", (0, 0))
    todo.append(lambda: change(f"{stem}_{which}.h5"))
def edit(action):
    def change(name):
        with h5py.File(name, "r+") as f:
            action(f)
    return change
def append(f):
    f[DATA].resize(9, 0)
    f[DATA][6:] = a[6:]
def rewrite(frames, new):
    return edit(lambda f: f[DATA].__setitem__(frames, new))
def replace(name):
    data_file("other", b)
    os.rename("other", name)
def other_master(name):
    with master(name[: -len("_master.h5")], 3, countrate_correction_count_cutoff=9) as f:
        f["padding"] = b
note = edit(lambda f: f.create_dataset("note", data=b))
gzip, growing = dict(chunks=(1, 30, 40), compression="gzip"), dict(maxshape=(None, 30, 40))

single("copied_over", lambda name: data_file(name, b), **gzip)
single("emptied", lambda name: os.truncate(name, 0))
single("one_plain_frame", rewrite(4, b[0]))
single("one_compressed_frame", rewrite(4, rng.integers(0, 65535, (30, 40))), **gzip)
single("all_frames", rewrite(..., b[:6]), **gzip, **growing)
single("appended", edit(append), **gzip, **growing)
single("appended_in_a_chunk", edit(append), chunks=(4, 30, 40), compression="gzip", **growing)
single("noted", note, **gzip)
single("renamed_over", replace, **gzip)
single("permissions", lambda name: os.chmod(name, 0o400))
several("unread", 3, lambda name: data_file(name, b[:2], 4))
several("master", "master", other_master)
several("edited", "master", edit(lambda f: f[DS + "saturation_value"].__setitem__((), 2)))
several("noted", "master", note)
several("removed", "master", os.remove)
pause()
for change in todo:
    change()
pause()
`

func TestOverwrittenFilesAreNoticed(t *testing.T) {
	t.Chdir(t.TempDir())
	step := filetest.Writer(t, changes)
	type run struct {
		name, statuses, blamed string
		follow                 time.Duration

		dataset *nxmx.Dataset
		frames  []filetest.Frame
	}
	runs := []run{
		{name: "copied_over", statuses: "oddddd"}, {name: "emptied", statuses: "oddddd"}, {name: "one_plain_frame", statuses: "oddddd"},
		{name: "one_compressed_frame", statuses: "oddddd"}, {name: "all_frames", statuses: "oddddd"},
		{name: "appended", statuses: "oooooo"}, {name: "appended_in_a_chunk", statuses: "oooooo"}, {name: "noted", statuses: "oooooo"},
		{name: "renamed_over", statuses: "oooooo"}, {name: "permissions", statuses: "oooooo"},
		{name: "unread_master", statuses: "oooodd", blamed: "unread_3"}, {name: "master_master", statuses: "oddddd"},
		{name: "edited_master", statuses: "oddddd"}, {name: "noted_master", statuses: "oooooo"}, {name: "removed_master", statuses: "oooooo"},
		{name: "copied_over", statuses: "oddddd", follow: time.Millisecond}, {name: "master_master", statuses: "oddddd", follow: time.Millisecond},
		{name: "appended", statuses: "ooooooooo", follow: time.Millisecond}, {name: "noted_master", statuses: "oooooo", follow: time.Millisecond},
	}
	for i := range runs {
		r := &runs[i]
		r.dataset = open(t, r.name+".h5", nxmx.Options{Follow: r.follow})
		batch, err := r.dataset.Next(t.Context(), 1)
		if err != nil {
			t.Fatal(err)
		}
		r.frames = filetest.Unpack(batch)
	}
	step()
	time.Sleep(2 * time.Millisecond) // between looks at a master
	for _, r := range runs {
		frames := append(r.frames, filetest.Drain(t, r.dataset, 1)...)
		if got := filetest.Statuses(frames); got != r.statuses {
			t.Errorf("%s, following for %v: got %s, want %s; the last error is %v", r.name, r.follow, got, r.statuses, frames[len(frames)-1].Err)
		} else if filetest.Compare(t, frames, 0, r.name+".h5"); strings.Contains(got, "d") {
			filetest.Mentions(t, frames[5].Err, cmp.Or(r.blamed, r.name)+".h5", "overwritten")
		}
	}
}

func TestAFollowedFileThatStartsAgainIsNoticed(t *testing.T) {
	t.Chdir(t.TempDir())
	step := filetest.Writer(t, growing+`
grow("run.h5", a[:2], True, libver="latest")
grow("run.h5", a[2:], True, libver="latest")
`)
	dataset := open(t, "run.h5", nxmx.Options{Follow: patient})
	var frames []filetest.Frame
	for range 5 {
		frames = append(frames, available(t, dataset)...)
		step()
	}
	if got := filetest.Statuses(frames); got != "ood" {
		t.Errorf("got %s", got)
	}
}
