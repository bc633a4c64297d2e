package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// The stack's third page is spoiled in bad.tif.
const somePictures = `
import os, tifffile
from PIL import Image
from scipy import ndimage
random = np.random.default_rng(3)
cells = (ndimage.gaussian_filter(random.normal(size=(600, 700)), 4) * 9e4 + random.normal(30000, 2000, (600, 700))).clip(0, 65535).astype('u2')
stack = random.integers(0, 256, (5, 30, 40, 3)).astype('u1')
labels, count = ndimage.label(ndimage.median_filter(cells, 3, mode='nearest') > 36000)
if not os.path.exists('in'):
    os.mkdir('in')
    Image.fromarray(cells).save('in/cells.png')
    tifffile.imwrite('in/tiled.TIFF', cells, tile=(64, 64), compression='zlib', bigtiff=True)
    open('in/cut.png', 'wb').write(open('in/cells.png', 'rb').read()[:9000])
    open('in/notes.txt', 'w')
    np.save('stack.npy', stack)
    tifffile.imwrite('bad.tif', stack, compression='zlib')
    at = tifffile.TiffFile('bad.tif').pages[2].dataoffsets[0]
    with open('bad.tif', 'r+b') as file:
        file.seek(at + 50)
        file.write(bytes(99))
`

func pipelineOf(nodes ...string) string {
	return "version = 1\n[[node]]\nmodule = " + strings.Join(nodes, "\n[[node]]\nmodule = ") + "\n"
}

func amongPictures(t *testing.T) (assert func(python string)) {
	filetest.Fixtures(t, somePictures)
	putFile(t, "count.toml", pipelineOf("'median'\nradius = 1", "'threshold'\nlevel = 36000", "'objects'"))
	putFile(t, "flip.toml", pipelineOf("'flip'"))
	putFile(t, "mean.toml", pipelineOf("'mean'", "'flip'"))
	return func(python string) { t.Helper(); filetest.Python(t, ".", somePictures+"assert "+python) }
}

func TestRunCountsCellsAndSkipsACorruptPicture(t *testing.T) {
	assert := amongPictures(t)
	one := batonLine(t, "run count.toml in/cells.png --json").ends(exitDone)
	if one.stderr.String() != "" || len(one.lines()) != 1 {
		t.Fatalf("got %s and %s", &one.stdout, &one.stderr)
	}
	assert(fmt.Sprint("count == ", one.lines()[0]["objects"]))

	// The PNG goes whole, which its budget just allows, and the TIFF in tiles.
	all := batonLine(t, "run count.toml in --json --out out --host-memory 8MiB").ends(exitFailed, "in/cut.png").lines()
	if got, want := fmt.Sprint(all[1]["status"], all[2]["file"], all[2]["objects"]), fmt.Sprint("damaged", "in/tiled.TIFF", all[0]["objects"]); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	checkFolder(t, "out", "cells.tif", "tiled.tif")
	batonLine(t, "run count.toml in/tiled.TIFF --out labels.png --host-memory 1MiB").ends(exitDone)
	assert("all((labels == got).all() for got in (tifffile.imread('out/cells.tif'), tifffile.imread('out/tiled.tif'), np.array(Image.open('labels.png'))))")

	batonLine(t, "run count.toml in --out out").ends(exitFailed, "--force")
	if lines := batonLine(t, "run count.toml in --json --out out --skip-existing").ends(exitFailed, "2 of 3 there already").lines(); len(lines) != 1 {
		t.Errorf("resuming gives %v", lines)
	}
}

func TestRunWritesStacksAndTheirMeans(t *testing.T) {
	assert := amongPictures(t)
	batonLine(t, "run flip.toml stack.npy --out flipped.tif").ends(exitDone)
	batonLine(t, "run flip.toml bad.tif --out rest.npy").ends(exitFailed, "bad.tif", "page 2")
	batonLine(t, "run mean.toml stack.npy bad.tif --out mean.npy").ends(exitFailed, "page 2")
	assert(`(tifffile.imread('flipped.tif') == stack[:, :, ::-1]).all() and (np.load('rest.npy') == stack[[0, 1, 3, 4], :, ::-1]).all()
assert np.load('mean.npy').shape == stack[0].shape and np.allclose(np.load('mean.npy'), stack[[0, 1, 2, 3, 4, 0, 1, 3, 4], :, ::-1].mean(0))`)

	batonLine(t, "run flip.toml stack.npy in/cells.png --out out --format png").ends(exitFailed, "stack.png", ".tif")
	checkFolder(t, "out", "cells.png")
	batonLine(t, "run mean.toml stack.npy --out out/mean.png").ends(exitFailed, "float32")
	checkFolder(t, "out", "cells.png")
}

func TestRunTakesAFolderInNaturalOrderAndSaysWhyAPictureDoesNotFit(t *testing.T) {
	amongPictures(t)
	filetest.Python(t, ".", "import os\nos.mkdir('f')\nfor n in (1, 2, 10): np.save(f'f/f{n}', np.zeros((9, 9)))")
	if lines := batonLine(t, "run count.toml f --json").ends(exitDone).lines(); lines[1]["file"] != "f/f2.npy" {
		t.Errorf("got %v", lines)
	}
	batonLine(t, "run mean.toml in/tiled.TIFF --out a.tif --host-memory 1MiB").ends(exitFailed, "mean cannot take a picture in tiles: raise --host-memory")
	batonLine(t, "run count.toml in/cells.png --host-memory 1MiB").ends(exitFailed, "read in parts")
}

func TestRunRefusesWhatItCannotDoWithPictures(t *testing.T) {
	amongPictures(t)
	putFile(t, "stats.toml", pipelineOf("'statistics'"))
	putFile(t, "dark.toml", pipelineOf("'load'\nfile = 'in/cells.png'", "'arithmetic'\ninputs = ['source', 'load']"))
	for line, want := range map[string]string{
		"flip.toml stack.npy":                               "measures nothing",
		"stats.toml stack.npy --out a.tif":                  "only measures",
		"stats.toml stack.npy --report a.html":              "do not apply",
		"stats.toml stack.npy --workers 127.0.0.1:1":        "--shard",
		"mean.toml stack.npy --out a.tif --shard 0/2":       "takes together",
		"flip.toml stack.npy --out stack.npy --force":       "is an input",
		"dark.toml stack.npy --out in/cells.png --force":    "is an input",
		"mean.toml stack.npy bad.tif --out bad.tif --force": "is an input",
	} {
		batonLine(t, "run "+line).ends(exitUsage, want)
	}
}

func TestDetectorFramesGoOnIntoImagingModules(t *testing.T) {
	input := smallDataSet(t)
	t.Chdir(t.TempDir())
	putFile(t, "p.toml", pipelineOf("'preprocess'", "'statistics'", "'maximum'", "'bin'\nsum = true"))
	for _, line := range batonLine(t, "run p.toml --json --out frames.h5 --out-frames all "+input).ends(exitDone).lines() {
		if line["statistics.sum"] != line["sum"] || line["statistics.max"] != line["max"] {
			t.Errorf("the two nodes differ: %v", line)
		}
	}
	batonLine(t, "run p.toml --out most.npy "+input).ends(exitDone)
	filetest.Python(t, ".", `frames = h5py.File('frames.h5')['entry/data/data'][:].max(0)
frames = np.where(frames == -2**31, np.nan, np.where(frames == 2**31 - 1, np.inf, frames))
assert np.array_equal(np.load('most.npy'), frames.reshape(len(frames) // 2, 2, -1, 2).sum((1, 3)), equal_nan=True)`)
}

func TestADevelopedPhotoGoesOnIntoImagingModules(t *testing.T) {
	amongRaws(t, "a.dng")
	putFile(t, "p.toml", batonLine(t, "develop --print-pipeline").ends(exitDone).stdout.String()+"[[node]]\nmodule = 'flip'\n[[node]]\nmodule = 'statistics'\n")
	batonLine(t, "develop a.dng --out plain.png").ends(exitDone)
	line := batonLine(t, "run p.toml a.dng --out flipped.png --json").ends(exitDone).lines()[0]
	filetest.Python(t, ".", fmt.Sprintf(`from PIL import Image
plain, flipped = Image.open('plain.png'), Image.open('flipped.png')
assert (np.array(plain)[:, ::-1] == np.array(flipped)).all() and np.array(plain).sum() == %.0f
assert flipped.info['icc_profile'] == plain.info['icc_profile']`, line["sum"]))
}
