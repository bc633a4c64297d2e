package stream

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// received returns what is known of each frame that some messages give, by batches of one.
func received(t *testing.T, all ...[][]byte) (metas []*frame.Meta) {
	t.Helper()
	a := newAssembler(Options{Backlog: DefaultBacklog, MaxMessage: DefaultMaxMessage})
	for _, parts := range all {
		a.accept(a.read(parts, func() {}, time.Time{}))
	}
	if a.open != nil {
		a.open.flush()
	}
	for {
		batch, _ := a.queue.take(1, false)
		if batch == nil {
			return metas
		}
		if batch.Err == nil {
			metas = append(metas, batch.Image.Meta.(*frame.Meta))
		}
	}
}

func expectSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 1e-12)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// The values are those that cbor2 shows.
func TestARealSeriesGivesItsSetupAndShot(t *testing.T) {
	var all [][][]byte
	for _, name := range []string{"start.cbor", "image.cbor"} {
		data, err := os.ReadFile(corpus.Path(t, "detector", "stream2", name))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, [][]byte{data})
	}
	meta := received(t, all...)[0]
	expectSame(t, "series", meta.Series, &frame.Series{
		Name: "15614", Channel: "threshold_1", UniqueID: "01HBV3JPF9T4ZDPADX6EMK6XMZ", Announced: 1,
		Limit: 21517, LimitFrom: "saturation_value of the start message",
		Names:    frame.Names{Detector: "Dectris EIGER2 Si 16M"},
		Geometry: frame.Geometry{Wavelength: 0.918381073013, Distance: 0.23715919962215962, PixelX: 75e-6, PixelY: 75e-6, BeamX: 2049.3840906675064, BeamY: 2163.621048575148},
		Setup: &geometry.Setup{
			Sensor: geometry.Sensor{Material: "Si", Thickness: 0.00045}, Beam: geometry.Beam{Wavelength: 0.918381073013},
			Goniometer: []geometry.Axis{{Name: "phi"}, {Name: "chi", Angle: 30}, {Name: "omega", Scanned: true}},
		},
	})
	expectSame(t, "shots", meta.Shots, []frame.Shot{{
		Start: time.Date(2023, 10, 3, 15, 47, 49, 434e6, time.UTC), Exposure: 215873 * 20, Turn: 0.1, HasAngle: true,
	}})
}

func changed(usual, changes fields) fields {
	all := maps.Clone(usual)
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	return all
}

var facing = frame.Geometry{Wavelength: 1, Distance: 0.2, PixelX: 1e-4, PixelY: 2e-4, BeamX: 50, BeamY: 20}

func TestV2PlacesTheDetectorOrSaysWhyNot(t *testing.T) {
	usual := fields{
		"beam_center_x": 50, "beam_center_y": 20, "pixel_size_x": 1e-4, "pixel_size_y": 2e-4, "incident_wavelength": 1,
		"detector_translation": []float64{0.005, 0.004, -0.2},
	}
	for _, c := range []struct {
		changes  fields
		unplaced string
	}{
		{changes: nil},
		{changes: fields{"detector_translation": []float64{0.005, 0.004, 0.2}}},
		{changes: fields{"detector_translation": []float64{0, 0, -0.2}}},
		{changes: fields{"detector_translation": []float64{0.15, 0.16, -0.2}}},
		{changes: fields{"detector_translation": nil, "detector_distance": 0.2}},
		{changes: fields{"beam_center_x": nil, "beam_center_y": nil}},
		{changes: fields{"incident_wavelength": nil, "incident_energy": 12398.419843320026}},
		{changes: fields{"incident_energy": 8000}},
		{changes: fields{"goniometer": fields{"two_theta": fields{"start": 0.001, "increment": 0}}}},
		{fields{"goniometer": fields{"two_theta": fields{"start": -30, "increment": 0}}}, "two_theta starts at -30°"},
		{fields{"goniometer": fields{"two_theta": fields{"start": 0, "increment": 0.1}}}, "moves by 0.1°"},
		{fields{"detector_translation": []float64{0.005 * math.Cos(0.6), 0.004, 0.2 + 0.005*math.Sin(0.6)}}, "tilted"},
		{fields{"poni_rot2": 0.1}, "poni_rot2"},
	} {
		got, want := received(t, startOf(1, 1, changed(usual, c.changes)), frameOf(1, 0))[0].Series, facing
		if c.unplaced != "" {
			want.Distance = 0
		}
		if expectSame(t, fmt.Sprint(c.changes), got.Geometry, want); (got.Unplaced == "") != (c.unplaced == "") || !strings.Contains(got.Unplaced, c.unplaced) {
			t.Errorf("%v: unplaced, since %q", c.changes, got.Unplaced)
		}
	}
}

func startV1(changes fields) [][]byte {
	config, _ := json.Marshal(changed(fields{
		"nimages": 9, "x_pixels_in_detector": width, "y_pixels_in_detector": height, "wavelength": 1, "detector_distance": 0.2,
		"beam_center_x": 50, "beam_center_y": 20, "x_pixel_size": 1e-4, "y_pixel_size": 2e-4, "two_theta_start": 0,
		"detector_orientation": []int{-1, 0, 0, 0, -1, 0}, "detector_translation": []float64{0.005, 0.004, -0.2},
	}, changes))
	return texts(`{"htype":"dheader-1.0","series":5,"header_detail":"basic"}`, string(config))
}

func imageV1(number int, sample, times string) [][]byte {
	return texts(fmt.Sprintf(`{"htype":"dimage-1.0","series":5,"frame":%d}`, number),
		`{"htype":"dimage_d-1.0","type":"`+sample+`","encoding":"<","shape":[101,43]}`, string(ramp(0, 2)), times)
}

func TestV1PlacesATurnedDetectorOrSaysWhyNot(t *testing.T) {
	series := func(changes fields) *frame.Series {
		return received(t, startV1(changes), imageV1(0, "uint16", "{}"))[0].Series
	}
	expectSame(t, "facing", series(fields{"wavelength": nil, "photon_energy": 12398.419843320026}).Geometry, facing)

	// The rows lean by the angle of a triangle with sides 3, 4 and 5, and the translation is (0, 0, d) - R c.
	tilted := fields{"detector_orientation": []float64{-1, 0, 0, 0, -0.8, 0.6}, "detector_translation": []float64{0.005, 0.0032, 0.1976}}
	want := geometry.FlatPanel{
		Width: width, Height: height, Origin: geometry.Vector{X: 0.005, Y: 0.0032, Z: 0.1976},
		Fast: geometry.Vector{X: -1e-4}, Slow: geometry.Vector{Y: -1.6e-4, Z: 1.2e-4},
	}
	got := series(tilted)
	if expectSame(t, "tilted", got.Setup.Panels, []geometry.FlatPanel{want}); got.Geometry.Distance != 0 || got.Unplaced != "" {
		t.Errorf("a tilted detector is %+v", got)
	}
	got = series(fields{"detector_orientation": []float64{0, 1, 0, -1, 0, 0}})
	expectSame(t, "turned about the beam", got.Geometry, facing)
	expectSame(t, "its first pixel", got.Setup.Panels[0].Origin, geometry.Vector{X: 0.004, Y: -0.005, Z: 0.2})

	for why, changes := range map[string]fields{
		"two_theta starts at 20°": {"two_theta_start": 20},
		"does not fit":            changed(tilted, fields{"detector_translation": []float64{0.005, 0.0032, -0.2024}}),
		"span a plane":            {"detector_orientation": []float64{1, 0, 0, 1, 0, 0}, "detector_translation": nil},
		"is unknown":              changed(tilted, fields{"detector_distance": 0}),
	} {
		if got := series(changes); got.Geometry.Distance != 0 || !strings.Contains(got.Unplaced, why) || got.Setup != nil && got.Setup.Panels != nil {
			t.Errorf("%v gives %+v", changes, got)
		}
	}
}

func TestEachFrameHasItsShot(t *testing.T) {
	date := time.Date(2024, 2, 29, 10, 0, 0, 0, time.UTC)
	want := []frame.Shot{{
		Start: date.Add(1500 * time.Millisecond), Exposure: 250 * time.Millisecond, Angle: 11.5, Turn: 0.5, HasAngle: true,
		Motors: []frame.Motor{{Name: "phi", Unit: "deg", Position: -6}},
	}}
	start := startOf(1, 9, fields{"goniometer": fields{
		"omega": fields{"start": 10, "increment": 0.5}, "phi": fields{"start": 0, "increment": -2}, "chi": fields{"start": 5, "increment": 0},
	}})
	image := v2("image", 1, fields{
		"image_id": 3, "data": fields{"a": shuffled(0, 2)}, "series_date": cbor.Tag{Content: "2024-02-29T11:00:00+01:00"},
		"start_time": []int{6, 4}, "stop_time": []int{7, 4}, "real_time": []int{1, 4},
	})
	expectSame(t, "V2", received(t, start, image)[0].Shots, want)
	expectSame(t, "V2 with nothing", received(t, startOf(1, 1), frameOf(1, 0))[0].Shots, nil)

	for _, text := range []string{"2024-02-29T10:00:00.000000", "2024-02-29T18:00:00+08:00"} {
		start = startV1(fields{"omega_start": 10, "omega_increment": 0.5, "phi_increment": -2, "data_collection_date": text})
		first, fourth := imageV1(0, "uint16", `{"start_time":834000000000}`), imageV1(3, "uint16", `{"start_time":835500000000,"real_time":250000000}`)
		expectSame(t, "V1", received(t, start, first, fourth)[1].Shots, want)
	}
}

func TestTheSignedFramesOfAPilatusOrEigerHaveTheirGapsMasked(t *testing.T) {
	for detector, want := range map[string]bool{"Dectris EIGER2 Si 16M": true, "Pilatus4 CdTe 2M": true, "PSI JUNGFRAU": false} {
		v2 := received(t, startOf(1, 2, fields{"detector_description": detector}), imageWith(1, 0, fields{"a": grid(78, ramp(0, 4))}), frameOf(1, 1))
		v1 := received(t, startV1(fields{"description": detector}), imageV1(0, "int16", "{}"), imageV1(1, "uint16", "{}"))
		for _, metas := range [][]*frame.Meta{v2, v1} {
			if metas[0].Series.MaskNegative != want || metas[1].Series.MaskNegative {
				t.Errorf("%s: signed %+v, unsigned %+v", detector, metas[0].Series, metas[1].Series)
			}
		}
	}
}
