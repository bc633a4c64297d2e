package main

import (
	"fmt"
	"path/filepath"
	"testing"
)

// The sample has the first layout's files beside their inputs. Later releases may add to the layout, and change nothing.
func TestKeptFilesHaveTheFieldsOfTheFirstLayout(t *testing.T) {
	archive, _ := filepath.Abs("../../formats/nxmx/testdata/kept-1.tar.gz")
	keepFixtures(t, fmt.Sprintf("import tarfile; tarfile.open(%q).extractall()", archive))
	framesLine(t, "run_master.h5 --keep new/hits_master.h5 --bins 4 --checksum --region a=box:0,0,9,9").ends(exitFailed)
	framesLine(t, "turning.h5 --keep new/sweep_master.h5 --keep-frames all").ends(exitDone)
	inPython(t, `
def alike(got, want, what):
    if np.asarray(want).dtype.kind == "f":
        np.testing.assert_allclose(got, want, 1e-6, err_msg=what)
    else:
        np.testing.assert_array_equal(got, want, what)

compared = 0
for file in "hits_master.h5", "hits_data_000001.h5", "sweep_master.h5", "sweep_data_000001.h5":
    old, new, names = opened(file), opened("new/" + file), ["/"]
    old.visit(names.append)
    assert set(old["entry/data"]) <= set(new["entry/data"]), file
    for name in names:
        compared += 1
        for key, value in old[name].attrs.items():
            alike(new[name].attrs[key], value, f"{file} {name}@{key}")
        if isinstance(old[name], h5py.Dataset):
            assert (new[name].dtype, new[name].shape) == (old[name].dtype, old[name].shape), (file, name)
            if name != DATA and not name.startswith("entry/process/") and not name.endswith("/cause"):
                alike(new[name][()], old[name][()], f"{file} {name}")
assert compared > 200, compared
for master in "hits_master.h5", "sweep_master.h5":
    same(chunks("new/" + master), chunks(master))
`)
}
