package imagefile

import (
	"bytes"
	"math"
	"testing"
	"time"
)

func parsed(t *testing.T, content []byte) *Image {
	t.Helper()
	image, err := parse(bytes.NewReader(content), Page{})
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func TestMonitorsOfEveryFormat(t *testing.T) {
	none := math.Inf(-1)
	described := func(text string) []byte { return append(stackHeader(text, 2, 2, 0), make([]byte, 8)...) }
	for _, c := range []struct {
		content []byte
		want    map[string]float64
	}{
		{
			edf("Mon = 1.5e3 ;\r\nI1 = 12 counts/s ; I2 = 3_mA ; I3 = 4mA ; I4 = \"-.5\" ; Day = 2011-11-01 ; Hour = 17:59 ; Pair = 1 2 ; Comma = 1,5 ; Note = info ;"),
			map[string]float64{"mon": 1500, "I1": 12, "i2": 3, "I3": 4, "I4": -0.5, "Day": none, "Hour": none, "Pair": none, "Comma": none, "Note": none, "": none},
		},
		{
			edf("counter_mne = sec mon Mon x lost ;\ncounter_pos = 1 20 30 40 ;\nmotor_mne = x y ;\nmotor_pos = -1 -2 ;"),
			map[string]float64{"counter/mon": 20, "Mon": 30, "COUNTER/SEC": 1, "x": 40, "motor/x": -1, "y": -2, "counter/y": none, "lost": none, "counter_pos": none},
		},
		{smv("I0=77;\nTIME=2.5;"), map[string]float64{"i0": 77, "time": 2.5}},
		{
			withLines(t, "# Flux 1.2e12 ph/s\n# Ring Current: 200.1 mA\n# Tau = 124e-9 s"),
			map[string]float64{"flux": 1.2e12, "ring current": 200.1, "Tau": 124e-9, "Count_cutoff": 1302749, "Beam_xy": none},
		},
		{edit(t, recorded(t, "float.cbf"), "_array_data.data", "_diffrn_scan_frame_monitor.monitor_value 31\n_array_data.data"), map[string]float64{"_diffrn_scan_frame_monitor.monitor_value": 31}},
		{recorded(t, "pilatus.tif"), map[string]float64{"wavelength": 1.542}},
		{recorded(t, "float_keys.tif"), map[string]float64{"I0": 1200.5}},
		{described(`{"shape": [2, 2], "I0": 2500000}`), map[string]float64{"i0": 2.5e6, "shape": none}},
	} {
		for name, want := range c.want {
			got := none
			if found := parsed(t, c.content).Monitors([]string{name}); found != nil && found[0].Name == name {
				got = found[0].Value
			}
			if got != want {
				t.Errorf("%q is %g, want %g", name, got, want)
			}
		}
	}
}

func TestExposuresByOtherNames(t *testing.T) {
	for name, content := range map[string][]byte{
		"fabio": recorded(t, "float_keys.tif"), "areaDetector": append(stackHeader("AcquireTime:0.500000", 2, 2, 0), make([]byte, 8)...),
		"EDF": edf("count_time = 500 ms ;"), "SMV": smv("EXPOSURE_TIME=0.5;"),
	} {
		if got := parsed(t, content).Shot.Exposure; got != time.Second/2 {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func FuzzMonitors(f *testing.F) {
	f.Add("# Flux 1e3 ph/s\ncounter_mne = a b; counter_pos = 1", "counter/b")
	f.Add(`{"a": 1}`, "A")
	f.Fuzz(func(t *testing.T, text, name string) {
		image := Image{texts: []string{text}}
		if image.Monitors([]string{name}) != nil && len(image.NumericKeys()) == 0 {
			t.Error("a monitor was found among no keys")
		}
	})
}
