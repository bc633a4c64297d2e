package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
)

// putRaw writes a small raw with more fields, and makes its folder.
func putRaw(t *testing.T, path string, more ifd.Directory) {
	t.Helper()
	mustSucceed(t, os.MkdirAll(filepath.Dir(path), 0o777))
	dngtest.DNG{Width: 120, Height: 90, Pattern: "RGGB", Orientation: 6, More: more}.Write(t, path)
}

func checkTree(t *testing.T, folder string, want ...string) {
	t.Helper()
	var got []string
	mustSucceed(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, path)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", folder, got, want)
	}
}

// photoCommands returns a command for each path by which a photo is saved. Their pipelines encode with the settings given.
func photoCommands(t *testing.T, encode string) map[string]string {
	t.Helper()
	printed := batonLine(t, "develop --print-pipeline").ends(exitDone).stdout.String()
	at := strings.LastIndex(printed, "[[node]]")
	pipeline := printed[:at] + "[[node]]\nmodule = 'encode'\n" + encode + "\n"
	putFile(t, "photo.toml", pipeline)
	putFile(t, "imaging.toml", pipeline+"[[node]]\nmodule = 'gaussian'\nsigma = 1\n")
	_, workers := startWorkers(t, 1)
	return map[string]string{"here": "run photo.toml --device cpu", "workers": "run photo.toml " + workers, "imaging": "run imaging.toml --device cpu"}
}

func onACard(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	putRaw(t, "card/DCIM/100/IMG_1.DNG", nil)
	putRaw(t, "card/DCIM/101/IMG_1.dng", ifd.Directory{272: ifd.Text("../2"), 306: ifd.Text("2022:01:02 03:04:05")})
	putFile(t, "card/DCIM/100/IMG_1.JPG", "a picture")
	putFile(t, "card/DCIM/100/IMG_2.CR2", strings.Repeat("text ", 999))
}

func TestACardIsDevelopedOnEveryPath(t *testing.T) {
	onACard(t)
	commands := photoCommands(t, "")
	commands["develop"] = "develop --device cpu"
	for out, command := range commands {
		line := command + " card --format png --out card/" + out
		batonLine(t, line+"/plain").ends(exitFailed, "card/DCIM/100/IMG_2.CR2: unsupported")
		checkTree(t, "card/"+out+"/plain", "DCIM/100/IMG_1.png", "DCIM/101/IMG_1.png")
		line += "/named --name {date}/{camera}-{name}"
		batonLine(t, line).ends(exitFailed, "card/DCIM/100/IMG_2.CR2: unsupported")
		mustSucceed(t, os.Remove("card/"+out+"/named/2021-07-04/Testing Model 1-IMG_1.png"))
		batonLine(t, line).ends(exitFailed, "--force")
		batonLine(t, line+" --skip-existing").ends(exitFailed, "IMG_2.CR2", " there already")
		checkTree(t, "card/"+out+"/named", "2021-07-04/Testing Model 1-IMG_1.png", "2022-01-02/Testing .._2-IMG_1.png")
	}
	batonLine(t, "develop card --out shares --name {year}.tif --shard 0/2").ends(exitDone, "developed 1 of 1")
	batonLine(t, "develop card --out shares --name {year}.tif --shard 1/2").ends(exitFailed, "developed 1 of 2", "1 failed")
	checkTree(t, "shares", "2021.tif", "2022.tif")
}

func TestWrongNamesAndFlagsAreRefusedBeforeAnyWork(t *testing.T) {
	onACard(t)
	putFile(t, "blur.toml", "version = 1\n[[node]]\nmodule = 'gaussian'\nsigma = 1")
	putFile(t, "frames.toml", "version = 1\n[[node]]\nmodule = 'preprocess'")
	for line, notice := range map[string]string{
		"develop card --out out --name {name}":                              "would both write out/IMG_1.jpg: add {folder} to --name",
		"develop card/DCIM/100/IMG_1.DNG card/DCIM/101/IMG_1.dng --out out": "--name '{name}-{folder}'",
		"develop card --out out --name {shutter}":                           "{lens}",
		"develop card --out out.jpg --name {name}":                          "is one picture",
		"develop card --out out --name {name}.png --format jpg":             "contradicts",
		"develop card --out out --name {name}.jpg --linear":                 "needs 16 bits",
		"develop card --out out --format ppm --location":                    "holds no EXIF",
		"run blur.toml a.png --out out --name {name}":                       "do not apply",
		"run blur.toml a.png --out out --location":                          "do not apply",
		"run frames.toml a.h5 --location":                                   "do not apply",
	} {
		batonLine(t, line).ends(exitUsage, notice)
	}
	mustSucceed(t, os.Mkdir("card/MISC", 0o777))
	batonLine(t, "develop card/MISC --out out").ends(exitFailed, "no raw photo", "card/MISC")
	checkFolder(t, ".", "blur.toml", "card", "frames.toml")
}

func TestEveryPathKeepsTheEXIFAndTheProfile(t *testing.T) {
	if _, err := exec.LookPath("exiftool"); err != nil {
		t.Skip("exiftool is not installed")
	}
	t.Chdir(t.TempDir())
	putRaw(t, "a.dng", ifd.Directory{
		270: ifd.Text("A harbour"), 33432: ifd.Text("© Zoë"), 700: ifd.Bytes([]byte(`<x:xmpmeta xmlns:x="adobe:ns:meta/">Paris</x:xmpmeta>`)...),
		34665: ifd.Child(ifd.Directory{36867: ifd.Text("2020:02:29 01:02:03"), 36881: ifd.Text("+09:00"), 37521: ifd.Text("25"), 37380: ifd.Rationals(-1)}),
		34853: ifd.Child(ifd.Directory{1: ifd.Text("S"), 2: ifd.Rationals(48, 30, 0), 27: ifd.Blob([]byte("ASCII\x00\x00\x00GPS"))}),
	})
	const common = "OK\t© Zoë\tA harbour\t2020:02:29 01:02:03.25+09:00\t-1\t1\tDisplay P3\t65535\t-\t"
	args := strings.Fields("-T -validate -Copyright -ImageDescription -SubSecDateTimeOriginal -ExposureCompensation# -Orientation# -ProfileDescription -ColorSpace# -XMP -GPSLatitude#")
	var want string
	for name, command := range photoCommands(t, "profile = 'p3'") {
		for _, extension := range []string{".jpg", ".png", ".tif"} {
			batonLine(t, command+" a.dng --out "+name+extension).ends(exitDone)
			batonLine(t, command+" a.dng --location --out at-"+name+extension).ends(exitDone)
			args, want = append(args, name+extension, "at-"+name+extension), want+common+"-\n"+common+"-48.5\n"
		}
		batonLine(t, command+" a.dng --out "+name+".ppm").ends(exitDone, "holds no profile")
	}
	if got, err := exec.CommandContext(t.Context(), "exiftool", args...).Output(); string(got) != want {
		t.Errorf("exiftool %v: %v\n%swant\n%s", args, err, got, want)
	}
}

func TestEveryPathTellsOfTheCorrectionsLeftOut(t *testing.T) {
	t.Chdir(t.TempDir())
	const opcodeList2 = 51009
	cutShort := ifd.Directory{opcodeList2: ifd.Blob([]byte{0, 0, 0, 1, 0, 0, 0, 9, 1, 3, 0, 0, 0, 0, 0, 0, 0, 0, 9, 9})}
	putRaw(t, "card/a.dng", nil)
	putRaw(t, "card/b.dng", cutShort)
	putRaw(t, "card/c.dng", cutShort)
	commands := photoCommands(t, "")
	putFile(t, "count.toml", string(contentOf(t, "photo.toml"))+"[[node]]\nmodule = 'statistics'\n")
	lines := []string{"run count.toml --device cpu card"}
	for out, command := range commands {
		lines = append(lines, command+" card --out "+out)
	}
	for _, line := range lines {
		stderr := batonLine(t, line).ends(exitDone, "baton: card/a.dng: lens ").stderr.String()
		for _, text := range []string{".dng: lens ", "card/a.dng: ", "card/b.dng: ", "card/c.dng: "} {
			if strings.Count(stderr, text) != 1 {
				t.Errorf("%s: want %q once in\n%s", line, text, stderr)
			}
		}
	}
}
