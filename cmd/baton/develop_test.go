package main

import (
	"bytes"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "golang.org/x/image/tiff"

	"github.com/pixelbaton/baton/internal/testkit/dngtest"
)

// amongRaws moves the test to a folder of small raws, 120×90 on the sensor and turned by the camera.
func amongRaws(t *testing.T, names ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range names {
		dngtest.DNG{Width: 120, Height: 90, Pattern: "RGGB", Orientation: 6}.Write(t, name)
	}
}

func batonLine(t *testing.T, line string) *launch {
	return launchBaton(t, strings.Fields(line)...)
}

func putFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func checkFolder(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, _ := os.ReadDir(folder)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %v, want %v", folder, got, want)
	}
}

func TestDevelopWritesTheFormatAndSizeAskedFor(t *testing.T) {
	amongRaws(t, "a.dng")
	for _, c := range []struct {
		flags, path, format string
		width, height       int
	}{
		{"--out x.JPG", "x.JPG", "jpeg", 90, 120},
		{"--out x.png --size 60", "x.png", "png", 45, 60},
		{"--out x.tiff --size 30x500", "x.tiff", "tiff", 30, 40},
		{"--out c.png --crop 1:1", "c.png", "png", 90, 90},
		{"--out d.png --crop 30x100+60+5", "d.png", "png", 30, 100},
		{"--out e.png --straighten -10 --crop 2:1 --size 50", "e.png", "png", 50, 25},
		{"--out new/2024.07", "new/2024.07/a.jpg", "jpeg", 90, 120},
		{"--out . --format png", "a.png", "png", 90, 120},
		{"--out . --linear", "a.tif", "tiff", 120, 90},
	} {
		batonLine(t, "develop a.dng "+c.flags).ends(exitDone, "developed 1 of 1")
		size, format, err := image.DecodeConfig(bytes.NewReader(contentOf(t, c.path)))
		if err != nil || format != c.format || size.Width != c.width || size.Height != c.height {
			t.Errorf("%s: %s of %d×%d, %v", c.flags, format, size.Width, size.Height, err)
		}
	}
}

func TestDevelopNamesBadRawsAndDevelopsTheRest(t *testing.T) {
	amongRaws(t, "a.dng", "z.dng")
	putFile(t, "cut.dng", string(contentOf(t, "a.dng")[:9000]))
	putFile(t, "text.cr2", strings.Repeat("text ", 999))
	batonLine(t, "develop a.dng cut.dng text.cr2 absent.nef z.dng --out out").
		ends(exitFailed, "baton: cut.dng: damaged", "baton: text.cr2: unsupported", "baton: absent.nef: missing", "2 of 5", "3 failed")
	checkFolder(t, "out", "a.jpg", "z.jpg")
}

func TestDevelopOverwritesOnlyWhenForced(t *testing.T) {
	amongRaws(t, "a.dng", "b.dng")
	putFile(t, "b.jpg", "mine")
	batonLine(t, "develop a.dng b.dng --out .").ends(exitFailed, "b.jpg exists", "--force")
	checkFolder(t, ".", "a.dng", "b.dng", "b.jpg")
	batonLine(t, "develop a.dng b.dng --out . --skip-existing").ends(exitDone, "1 there already")
	if string(contentOf(t, "b.jpg")) != "mine" {
		t.Error("b.jpg was overwritten")
	}
	batonLine(t, "develop b.dng --out . --force").ends(exitDone)
	if !bytes.Equal(contentOf(t, "a.jpg"), contentOf(t, "b.jpg")) {
		t.Error("b.jpg was not overwritten")
	}
}

func TestDevelopRefusesWrongUsageBeforeAnyWork(t *testing.T) {
	amongRaws(t, "A.nef", "a.dng", "raw.tif")
	for flags, notice := range map[string]string{
		"A.nef --out out":                  "a.dng and A.nef would both write",
		"raw.tif --out x.jpg":              "give --out a folder",
		"raw.tif -o . --linear --force":    "raw.tif is an input",
		"--out x.webp":                     "neither a folder nor",
		"--out x.jpg --format png":         "contradicts",
		"--out x.jpg --linear":             "needs 16 bits",
		"--out x.jpg --exposure=-11":       "from -10 to 10",
		"--out x.jpg --wb 500":             "from 2000 to 15000",
		"--out x.jpg --exposure bright":    "nor auto",
		"--out x.jpg --straighten -46":     "from -45 to 45",
		"--out x.jpg --crop 3x2":           "such as 16:9",
		"--out x.jpg --crop 1000:1":        "from 0.01 to 100",
		"--out x.jpg --colour-space adobe": "neither srgb nor p3",
		"--out x.jpg --size 0":             "such as 2048",
		"--out x.jpg --quality 101":        "from 1 to 100",
		"":                                 "--out",
	} {
		batonLine(t, "develop a.dng "+flags).ends(exitUsage, notice)
	}
	checkFolder(t, ".", "A.nef", "a.dng", "raw.tif")
}

func TestAPrintedPipelineRunsAsItsPresetDoes(t *testing.T) {
	amongRaws(t, "a.dng")
	for _, flags := range []string{
		"--exposure -0.5 --white-balance 4000K --size 50", "--linear",
		"--exposure Auto-1 --wb AUTO --straighten 3 --crop 16:9 --color-space P3 --lens none",
	} {
		putFile(t, "p.toml", batonLine(t, "develop --print-pipeline "+flags).ends(exitDone).stdout.String())
		batonLine(t, "develop a.dng --force --out want.png "+flags).ends(exitDone)
		batonLine(t, "run p.toml a.dng --force --out got.png").ends(exitDone)
		if !bytes.Equal(contentOf(t, "got.png"), contentOf(t, "want.png")) {
			t.Errorf("%s: the pictures differ", flags)
		}
	}
	batonLine(t, "run p.toml a.dng --out x.png --json").ends(exitUsage, "do not apply")
	putFile(t, "p.toml", "version = 1\n[[node]]\nmodule = 'level'")
	batonLine(t, "run p.toml a.dng --out x.png").ends(exitUsage, `p.toml:3: unknown module "level": did you mean "levels"?`)
}

func TestRunRefusesAPipelineThatSuitsNoPhoto(t *testing.T) {
	amongRaws(t, "a.dng")
	for names, notice := range map[string]string{
		"levels tone demosaic encode": "p.toml: tone: needs float32 RGB or Lab, from after demosaic",
		"levels demosaic encode tone": "p.toml: tone: needs",
		"levels demosaic tone":        `must end in a node with module = "encode"`,
	} {
		text := "version = 1\n"
		for name := range strings.FieldsSeq(names) {
			text += "[[node]]\nmodule = '" + name + "'\n"
		}
		putFile(t, "p.toml", text)
		batonLine(t, "run p.toml a.dng --out out").ends(exitUsage, notice)
	}
	checkFolder(t, ".", "a.dng", "p.toml")
}

func FuzzDevelopFlags(f *testing.F) {
	for _, text := range []string{"2048", "1920 × 1080", "5500K", "daylight", "-1e309", "16:9", "30x20+1+2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var size box
		if size.UnmarshalText([]byte(text)) == nil && min(size.Width, size.Height) <= 0 {
			t.Errorf("the size is %+v", size)
		}
		var crop cropping
		if crop.UnmarshalText([]byte(text)) == nil && !(crop.Aspect > 0) && min(crop.Width, crop.Height) <= 0 {
			t.Errorf("the crop is %+v", crop)
		}
		var light whiteBalance
		if light.UnmarshalText([]byte(text)) == nil && light.Balance == "" && !(light.Temperature > 0) {
			t.Errorf("the white balance is %+v", light)
		}
	})
}

func TestRunTakesTheStoredPhotoPipeline(t *testing.T) {
	stored, err := filepath.Abs("../../modules/pipefile/testdata/photo-v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	amongRaws(t, "a.dng")
	launchBaton(t, "run", stored, "a.dng", "--out", "out").ends(exitDone)
	checkFolder(t, "out", "a.tif")
}

func TestModulesListsRangesAndDefaults(t *testing.T) {
	listing := batonLine(t, "modules").ends(exitDone).stdout.String()
	for _, want := range []string{"exposure: ", "[from -10 to 10; default 0]", "[best or bilinear; default best]", "mask.feather", "geometry.poni.rot1"} {
		if !strings.Contains(listing, want) {
			t.Errorf("the listing lacks %q", want)
		}
	}
	batonLine(t, "modules absent").ends(exitUsage)
}
