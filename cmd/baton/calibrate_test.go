package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/poni"
)

// writePowder writes an EDF of 240 rows of 260 pixels of 100 µm, whose values follow from their centres.
func writePowder(t *testing.T, name string, value func(x, y float64) float64) {
	const width, height = 260, 240
	header := fmt.Sprintf("{\nByteOrder = LowByteFirst ;\nDataType = FloatValue ;\nDim_1 = %d ;\nDim_2 = %d ;\nSize = %d ;\n", width, height, 4*width*height)
	data := fmt.Appendf(nil, "%-510s}\n", header)
	for i := range width * height {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value(float64(i%width)+0.5, float64(i/width)+0.5))))
	}
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// ceriaRings are those at 0.5 Å, 30 mm from the sample and round a beam at 125.3,118.6.
func ceriaRings(x, y float64) float64 {
	angle, value := math.Atan(math.Hypot(x-125.3, y-118.6)/300), 10.0
	for _, squares := range []float64{3, 4, 8, 11, 12, 16, 19, 20, 24, 27, 32} {
		value += 300 * math.Exp(-math.Pow(300*(angle-2*math.Asin(0.25*math.Sqrt(squares)/5.411651)), 2)/2)
	}
	return value
}

func launchCalibrate(t *testing.T, args ...string) *launch {
	rough := []string{"--calibrant", "ceria", "--wavelength", "0.5", "--distance", "31.5mm", "--pixel-size", "100um", "--beam", "133,112"}
	return launchBaton(t, slices.Concat([]string{"calibrate"}, rough, args)...)
}

func expectCeriaGeometry(t *testing.T, path string) {
	t.Helper()
	c, err := poni.ReadFile(path)
	if err != nil || math.Abs(c.Distance/0.03-1) > 2e-4 || math.Hypot(c.Poni2/1e-4-125.3, c.Poni1/1e-4-118.6) > 0.1 || c.Wavelength != 0.5e-10 {
		t.Errorf("%s has %+v: %v", path, c, err)
	}
}

func TestCalibrateWritesAPoniAndShowsTheFit(t *testing.T) {
	t.Chdir(t.TempDir())
	writePowder(t, "<b>.edf", ceriaRings)
	l := launchCalibrate(t, "<b>.edf", "--out", "fit.poni", "--report", "fit.html").ends(0)
	expectCeriaGeometry(t, "fit.poni")
	for _, want := range []string{"CeO2 at 0.5 Å", "133.000", "125.300", "3.12442"} {
		if !strings.Contains(l.stdout.String(), want) {
			t.Errorf("stdout lacks %q:\n%s", want, &l.stdout)
		}
	}
	page, _ := os.ReadFile("fit.html")
	if text := string(page); !strings.Contains(text, "&lt;b&gt;.edf") || strings.Contains(text, "ZgotmplZ") || !strings.Contains(text, "data:image/png") {
		t.Errorf("the page is %.3000s", page)
	}
	written, _ := os.ReadFile("fit.poni")
	if printed := launchCalibrate(t, "<b>.edf").ends(0, "125.300").stdout.String(); printed != string(written) {
		t.Errorf("with no --out it prints\n%s", printed)
	}
	launchBaton(t, "frames", "<b>.edf", "--poni", "fit.poni", "--profile", "--json", "--device", "cpu").ends(0)
}

func TestCalibrateKeepsTheFieldsOfItsJSON(t *testing.T) {
	kept, err := os.ReadFile("testdata/calibration-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	name := filepath.Join(t.TempDir(), "a.edf")
	writePowder(t, name, ceriaRings)
	var want, got any
	if json.Unmarshal(kept, &want) != nil || json.Unmarshal([]byte(launchCalibrate(t, name, "--json").ends(0).stdout.String()), &got) != nil {
		t.Fatal("one is not JSON")
	}
	var compare func(path string, got, want any)
	compare = func(path string, got, want any) {
		if fmt.Sprintf("%T", got) != fmt.Sprintf("%T", want) {
			t.Fatalf("%s is %v, and was %v", path, got, want)
		}
		if fields, ok := want.(map[string]any); ok {
			for key, field := range fields {
				compare(path+"."+key, got.(map[string]any)[key], field)
			}
		} else if list, _ := want.([]any); len(list) > 0 {
			compare(path+"[0]", got.([]any)[0], list[0])
		}
	}
	compare("", got, want)
}

func TestCalibrateAddsUpCorrectedFramesAndLeavesOutDamagedOnes(t *testing.T) {
	t.Chdir(t.TempDir())
	dark := func(x, y float64) float64 { return 5 * ceriaRings(x+9, y) }
	flat := func(x, y float64) float64 { return 1.5 + math.Sin(math.Hypot(x-125.3, y-118.6)) }
	writePowder(t, "dark.edf", dark)
	writePowder(t, "flat.edf", flat)
	writePowder(t, "a_1.edf", func(x, y float64) float64 { return dark(x, y) + flat(x, y)*ceriaRings(x, y) })
	writePowder(t, "a_2.edf", dark)
	writePowder(t, "a_3.edf", dark)
	if err := os.Truncate("a_3.edf", 9000); err != nil {
		t.Fatal(err)
	}
	launchCalibrate(t, "a_1.edf", "a_2.edf", "a_3.edf", "--dark", "dark.edf", "--flat", "flat.edf", "--out", "fit.poni").ends(1, "1 frame left out", "a_3.edf")
	expectCeriaGeometry(t, "fit.poni")
	launchCalibrate(t, "a_1.edf", "a_2.edf", "--frames", "1:", "--dark", "dark.edf").ends(1, "blank")
}

func TestCalibrateWritesNothingWhenItFails(t *testing.T) {
	t.Chdir(t.TempDir())
	writePowder(t, "a.edf", ceriaRings)
	const rough = "Distance: 0.03\nPoni1: 0.012\nPoni2: 0.012\nRot1: 0\nRot2: 0\nRot3: 0\n"
	panel := func(name string, first int) string {
		return fmt.Sprintf("%[1]s/min_fs = 0\n%[1]s/max_fs = 259\n%[1]s/min_ss = %[2]d\n%[1]s/max_ss = %[3]d\n%[1]s/corner_x = -125\n%[1]s/corner_y = %[4]d\n"+
			"%[1]s/fs = x\n%[1]s/ss = y\n", name, first, first+119, first-119)
	}
	for name, text := range map[string]string{"old.poni": rough, "two.geom": "clen = 0.03\nres = 10000\nphoton_energy = 24800\n" + panel("a", 0) + panel("b", 120)} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	launchCalibrate(t, "a.edf", "--calibrant", "Si", "--out", "old.poni", "--report", "fit.html").ends(1, "a.edf: the rings are not those of Si")
	launchCalibrate(t, "a.edf", "--add-mask", "box:0,0,260,240", "--out", "old.poni").ends(1, "masked")
	launchCalibrate(t, "a.edf", "--poni", "old.poni", "--out", "./old.poni").ends(2, "--out")
	launchCalibrate(t, "--out", "a.edf", "a.edf").ends(2, "does not end in .poni")
	launchCalibrate(t, "a.edf", "--calibrant", "salt").ends(2, "CeO2, LaB6, Si and AgBh")
	launchCalibrate(t, "a.edf", "--geometry", "two.geom").ends(1, "2 panels, and a .poni holds one")
	launchBaton(t, "calibrate", "a.edf", "--calibrant", "CeO2", "--poni", "old.poni").ends(2, "no pixel size, no wavelength")
	left, _ := os.ReadDir(".")
	if text, _ := os.ReadFile("old.poni"); string(text) != rough || len(left) != 3 {
		t.Errorf("the folder has %v, and old.poni %s", left, text)
	}
}
