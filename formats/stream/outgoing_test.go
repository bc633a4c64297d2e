package stream

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/messages"
)

// play returns the start message, and the image of a frame for each series.
func play(t testing.TB, o Outgoing, shots []frame.Shot, series ...frame.Series) (all [][][]byte) {
	keep := func(message Message, err error) {
		if err != nil {
			t.Fatal(err)
		}
		defer message.Discard()
		all = append(all, [][]byte{bytes.Clone(message.part.Bytes())})
	}
	for number := range series {
		format := frame.Format{Width: width, Height: height, Sample: messages.Int16, Series: series[number]}
		batch := format.Batch(number, ramp(number, 2))
		buffer := make([]byte, batch.Image.Bytes())
		batch.Fill(buffer)
		if shots != nil {
			batch.Image.Meta.(*frame.Meta).Shots = shots[number:]
		}
		if number == 0 {
			keep(o.Begin(batch.Image, len(series)))
		}
		keep(o.Image(number, batch.Image, buffer, 0))
	}
	return all
}

func TestImagesGivesTheMessagesOfImage(t *testing.T) {
	format := frame.Format{Width: width, Height: height, Sample: messages.Uint16}
	for name, c := range map[string]struct {
		channel string
		frames  int
	}{"in place": {"a", 1}, "too long a head": {strings.Repeat("a", headRoom), 1}, "several": {"a", 3}} {
		o := Outgoing{Channel: c.channel}
		batch := format.Batch(0, [][]byte{ramp(1, 2), ramp(2, 2), ramp(3, 2)}[:c.frames]...)
		buffer := make([]byte, batch.Image.Bytes())
		batch.Fill(buffer)
		// The second messages are made while the first are on their way, and all outlive the release.
		held := Hold(batch)
		all, errs := o.Images(7, c.frames, held)
		again, more := o.Images(7+c.frames, c.frames, held)
		held.Release()
		spoil := func(buffer []byte) []error { clear(buffer); return []error{messages.ErrDamaged} }
		_, _ = o.Images(0, 1, Hold(&messages.Batch{Image: batch.Image, Fill: spoil}))
		for i, got := range append(all, again...) {
			want, err := o.Image(7+i, batch.Image, buffer, i%c.frames)
			if err := errors.Join(err, errors.Join(errs...), errors.Join(more...)); err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(got.part.Bytes(), want.part.Bytes()) {
				t.Errorf("%s: message %d differs", name, i)
			}
			got.Discard()
			want.Discard()
		}
	}
}

// standard decodes a message as a receiver that knows only the protocol would.
func standard(t *testing.T, message [][]byte, keys ...string) fields {
	var all fields
	if err := cbor.Unmarshal(message[0], &all); err != nil {
		t.Fatal(err)
	}
	some := fields{}
	for _, key := range keys {
		if value, present := all[key]; present {
			some[key] = value
		}
	}
	return some
}

var (
	noon        = time.Date(2024, 5, 6, 12, 0, 0, 0, time.UTC)
	sampleShots = []frame.Shot{
		{Start: noon, Exposure: 90 * time.Millisecond, Angle: 10, Turn: 0.25, HasAngle: true, Motors: []frame.Motor{{Name: "x", Unit: "mm", Position: 1}}},
		{Start: noon.Add(100 * time.Millisecond), Exposure: 90 * time.Millisecond, Angle: 10.25, Turn: 0.25, HasAngle: true},
		{Start: noon.Add(time.Hour + time.Nanosecond), Angle: 90, HasAngle: true},
		{}, {}, {},
	}
)

func ticks(nanoseconds uint64) []any { return []any{nanoseconds, uint64(1e9)} }

func TestTheStandardFieldsAreAsTheProtocolHasThem(t *testing.T) {
	series := frame.Series{Geometry: facing, Setup: &geometry.Setup{
		Sensor:     geometry.Sensor{Material: "CdTe", Thickness: 0.001},
		Goniometer: []geometry.Axis{{Name: "GONIOMETER_PHI", Scanned: true}, {Name: "omega", Angle: 45}},
	}}
	expect := func(message [][]byte, want fields, absent ...string) {
		t.Helper()
		for key := range want {
			absent = append(absent, key)
		}
		expectSame(t, "fields", standard(t, message, absent...), want)
	}
	all := play(t, Outgoing{Channel: "a", Period: time.Second, Delay: time.Minute}, sampleShots, series, series)
	expect(all[0], fields{
		"arm_date": noon, "count_time": 0.09, "frame_time": 0.1, "incident_energy": 12398.419843320026, "incident_wavelength": 1.0,
		"sensor_material": "CdTe", "sensor_thickness": 0.001, "detector_translation": []any{0.005, 0.004, 0.2},
		"goniometer": map[any]any{"phi": map[any]any{"start": 10.0, "increment": 0.25}, "omega": map[any]any{"start": 45.0, "increment": 0.0}},
	})
	expect(all[2], fields{"series_date": noon, "start_time": ticks(60100e6), "stop_time": ticks(60190e6), "real_time": ticks(90e6)}, keySeries, keyMask)
	for _, message := range all {
		if !bytes.Contains(message[0][:12], []byte("\x64type")) {
			t.Errorf("a message begins %x", message[0][:12])
		}
	}

	all = play(t, Outgoing{Channel: "a", Period: 20 * time.Millisecond}, nil, frame.Series{}, frame.Series{})
	expect(all[0], fields{"frame_time": 0.02}, "count_time", "incident_energy", "goniometer", "sensor_material", "sensor_thickness")
	expect(all[2], fields{"series_date": standard(t, all[0], "arm_date")["arm_date"].(time.Time), "start_time": ticks(20e6), "stop_time": ticks(40e6), "real_time": ticks(20e6)})
	expectSame(t, "shots that are not known", received(t, all...)[1].Shots, nil)
}

// oddSeries cannot be told by the standard fields.
func oddSeries() []frame.Series {
	placed := func(beam geometry.Beam, panels ...geometry.FlatPanel) (s frame.Series) {
		s.Place(&geometry.Setup{Panels: panels, Beam: beam, Sensor: geometry.Sensor{Material: "Si", Thickness: 3e-4, Attenuation: 900}})
		return s
	}
	left := geometry.FlatPanel{Width: 50, Height: height, Origin: geometry.Vector{X: 0.004, Y: 0.002, Z: 0.1}, Fast: geometry.Vector{X: -1e-4}, Slow: geometry.Vector{Y: -1e-4}}
	right, swung := left, left
	right.Column, right.Origin.X, swung.Slow = 50, -0.002, geometry.Vector{Y: -0.8e-4, Z: 0.6e-4}
	flags := make([]bool, width*height)
	flags[7] = true
	return []frame.Series{
		placed(geometry.Beam{Wavelength: 1.1, Nominal: 1.2}, left, right),
		placed(geometry.Beam{Wavelength: 1.3, Nominal: 1.2}, left, right),
		placed(geometry.Beam{Wavelength: 1.3, Nominal: 1.2}, left),
		placed(geometry.Beam{Wavelength: 1}, swung),
		{Unplaced: "it is curved", Geometry: frame.Geometry{Wavelength: 2, PixelX: 1e-4, PixelY: 1e-4}, Underload: -5, Limit: 70},
		{MaskNegative: true, Underload: 3, Mask: frame.NewMask(width, height, flags)},
	}
}

func TestAReceivingBatonLearnsAllThatTheSourceKnew(t *testing.T) {
	series := oddSeries()
	for first := range series {
		series = append(series[1:], series[0])
		all := play(t, Outgoing{Channel: "a"}, sampleShots, series...)
		expectSame(t, "the standard distance", standard(t, all[0], "detector_translation"), fields{"detector_translation": []any{0.0, 0.0, 0.0}})
		if setup := series[0].Setup; setup != nil && setup.Beam.Nominal != 0 {
			expectSame(t, "the standard wavelength", standard(t, all[0], "incident_wavelength", "incident_energy"), fields{"incident_wavelength": 0.0})
		}
		metas := received(t, all...)
		if len(metas) != len(series) {
			t.Fatalf("%d frames came", len(metas))
		}
		for i, meta := range metas {
			got, want := *meta.Series, series[i]
			if (got.Mask != nil) != (want.Mask != nil) || want.Mask != nil && !masksOnly(got.Mask, 7) {
				t.Errorf("frame %d of turn %d has another mask", i, first)
			}
			got.Name, got.Channel, got.MaskFrom, got.LimitFrom, got.Mask, want.Mask = "", "", "", "", nil, nil
			want.Announced = len(series)
			expectSame(t, fmt.Sprintf("frame %d of turn %d", i, first), got, want)
			if sampleShots[i].HasAngle {
				expectSame(t, "its shot", meta.Shots, sampleShots[i:i+1])
			}
		}
	}
}

func TestAHeldBatchIsReadByEitherFillAndDoneOnce(t *testing.T) {
	format, o := frame.Format{Width: width, Height: height, Sample: messages.Uint16}, Outgoing{Channel: "a"}
	for _, use := range []string{"FillContext", "no content", "unread"} {
		pixels, done := ramp(1, 2), 0
		batch := format.Batch(0, pixels)
		filler := batch.Filler()
		if batch.Fill, batch.Done = nil, func() { done++ }; use != "no content" {
			batch.FillContext = filler
		}
		held := Hold(batch)
		if use != "unread" {
			// Its index is there, as that of frames on a GPU is.
			filler(t.Context(), make([]byte, batch.Image.Bytes()))
			all, errs := o.Images(0, 1, held)
			if (errs[0] != nil) != (use == "no content") || errs[0] == nil && !bytes.HasSuffix(all[0].part.Bytes(), pixels) {
				t.Errorf("%s: other pixels, or the error %v", use, errs[0])
			}
			if errs[0] == nil {
				all[0].Discard()
			}
		}
		if held.Release(); done != 1 {
			t.Errorf("%s: Done was called %d times", use, done)
		}
	}
}
