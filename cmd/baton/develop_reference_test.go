package main

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
)

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// checkPPMsAgree compares two 16-bit PPM files.
func checkPPMsAgree(t *testing.T, got, want string, tolerance int) {
	t.Helper()
	gotSize, a, _ := bytes.Cut(contentOf(t, got), []byte("\n65535\n"))
	wantSize, b, _ := bytes.Cut(contentOf(t, want), []byte("\n65535\n"))
	if len(a) == 0 || len(a) != len(b) || !bytes.Equal(gotSize, wantSize) {
		t.Fatalf("headers %.20q and %.20q, with %d and %d bytes", gotSize, wantSize, len(a), len(b))
	}
	worst, at := 0, 0
	for i := 0; i < len(a); i += 2 {
		if d := int(binary.BigEndian.Uint16(a[i:])) - int(binary.BigEndian.Uint16(b[i:])); max(d, -d) > worst {
			worst, at = max(d, -d), i/6
		}
	}
	if t.Logf("greatest difference %d of 65535, at pixel %d", worst, at); worst > tolerance {
		t.Errorf("the tolerance is %d", tolerance)
	}
}

// checkLinear compares --linear with LibRaw's own arithmetic.
func checkLinear(t *testing.T, raw string, flags ...string) {
	t.Helper()
	if _, err := exec.LookPath("dcraw_emu"); err != nil {
		t.Skip("dcraw_emu (libraw-bin) is not installed")
	}
	got, want := filepath.Join(t.TempDir(), "got.ppm"), filepath.Join(t.TempDir(), "want.ppm")
	args := append(strings.Fields("-w +M -c 0 -H 0 -q 0 -o 1 -4 -t 0 -j -Z"), want, raw)
	if output, err := exec.CommandContext(t.Context(), "dcraw_emu", args...).CombinedOutput(); err != nil {
		t.Fatalf("dcraw_emu: %v: %s", err, output)
	}
	l := launchBaton(t, append([]string{"develop", raw, "--linear", "--out", got}, flags...)...).ends(exitDone)
	if strings.Contains(l.stderr.String(), "ran on the CPU") {
		t.Errorf("a step fell back: %s", &l.stderr)
	}
	checkPPMsAgree(t, got, want, 5)
}

func TestLinearMatchesDcrawOnPublicPhotos(t *testing.T) {
	for _, name := range []string{"canon-550d-colorchart.dng", "canon-g2.crw", "gopro-hero6-crop.dng", "gopro-hero6-12mpx.dng"} {
		t.Run(name, func(t *testing.T) { checkLinear(t, dngtest.Corpus(t, name), "--device", "cpu") })
	}
}

func TestLinearMatchesDcrawOnEachSensor(t *testing.T) {
	asShotNeutral := []uint16{50728}
	for name, dng := range map[string]dngtest.DNG{
		"RGGB":             {Pattern: "RGGB", Orientation: 6},
		"GRBG":             {Pattern: "GRBG", Black: []int{512}},
		"GBRG":             {Pattern: "GBRG", Black: []int{500, 510, 520, 530}, Left: 8, Top: 4},
		"BGGR":             {Pattern: "BGGR", Black: []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
		"odd border":       {Pattern: "RGGB", Black: []int{500, 510, 520, 530}, Left: 3, Top: 5},
		"X-Trans":          {Pattern: dngtest.XTrans, Black: []int{1024}},
		"X-Trans, border":  {Pattern: dngtest.XTrans, Left: 12, Top: 6},
		"linear":           {},
		"linear, black":    {Black: []int{512, 512, 512}},
		"linear, by black": {Black: []int{100, 200, 300}},

		"no balance":          {Pattern: "GBRG", Black: []int{500, 510, 520, 530}, Without: asShotNeutral},
		"no balance, X-Trans": {Pattern: dngtest.XTrans, Without: asShotNeutral},
		"no balance, linear":  {Black: []int{100, 200, 300}, Without: asShotNeutral},
		"corrections": {Pattern: "RGGB", More: ifd.Directory{
			50718: ifd.Rationals(1, 2), 50719: ifd.Shorts(8, 8), 50720: ifd.Shorts(100, 100), 50730: ifd.Rationals(1),
			dngtest.List2: dngtest.Opcodes(dngtest.Opcode(dngtest.FixVignetteRadial, 1.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.5)),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dng.Width, dng.Height = 301, 203
			checkLinear(t, dng.Write(t, filepath.Join(t.TempDir(), "a.dng")))
		})
	}
}

func TestTwelveMegapixelsDevelopIn32MiBOfOpenCLMemory(t *testing.T) {
	system, err := baton.Start(baton.WithDevices("opencl"))
	if err != nil {
		t.Skip(err)
	}
	if err := system.Close(); err != nil {
		t.Fatal(err)
	}
	checkLinear(t, dngtest.Corpus(t, "gopro-hero6-12mpx.dng"), "--device", "opencl", "--device-memory", "32MiB")
}
