package stream

import (
	"errors"
	"fmt"
	"image"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// The CBOR tags of Stream V2.
const (
	tagDate         = 0
	tagArray        = 40
	tagSelfDescribe = 55799
	tagCompressed   = 56500
)

// elementOfTag lists the little-endian arrays of RFC 8746 that frames may be.
var elementOfTag = map[uint64]input.Element{
	64: {Bytes: 1}, 69: {Bytes: 2}, 70: {Bytes: 4},
	72: {Bytes: 1, Signed: true}, 77: {Bytes: 2, Signed: true}, 78: {Bytes: 4, Signed: true},
	84: {Bytes: 2, Float: true}, 85: {Bytes: 4, Float: true}, 86: {Bytes: 8, Float: true},
}

var compressionOfAlgorithm = map[string]compression{"bslz4": bitshuffleLZ4, "bszstd": bitshuffleZstd, "lz4": framedLZ4}

var kindOfType = map[string]eventKind{"start": startEvent, "image": imageEvent, "end": endEvent}

func parseV2(parts [][]byte) (event, error) {
	if len(parts) != 1 {
		return event{}, fmt.Errorf("it has %d parts, and the first is not JSON", len(parts))
	}
	members, err := item(parts[0]).members()
	if err != nil {
		return event{}, err
	}
	r := &reading{members: members}
	name, series := field[string](r, "type"), field[*uint64](r, "series_id")
	switch {
	case name == "":
		return event{}, errors.New("it has no type")
	case kindOfType[name] == otherEvent:
		return event{}, nil
	case series == nil:
		return event{}, errors.New("it has no series_id")
	}
	e := event{kind: kindOfType[name], series: *series, unique: field[string](r, "series_unique_id")}
	switch e.kind {
	case startEvent:
		e.readStartV2(r)
	case imageEvent:
		err = e.readImageV2(r)
	}
	return e, err
}

func (e *event) readStartV2(r *reading) {
	number := func(key string) float64 { return finite(field[float64](r, key)) }
	x := experiment{
		plain: frame.Geometry{
			Wavelength: number("incident_wavelength"), Distance: number("detector_distance"),
			PixelX: number("pixel_size_x"), PixelY: number("pixel_size_y"), BeamX: number("beam_center_x"), BeamY: number("beam_center_y"),
		},
		energy: number("incident_energy"), detector: field[string](r, "detector_description"),
		translation: field[[]float64](r, "detector_translation"), axes: field[map[string]sweep](r, "goniometer"),
		tilts:  []float64{number("poni_rot1"), number("poni_rot2"), number("poni_rot3")},
		sensor: geometry.Sensor{Material: field[string](r, "sensor_material"), Thickness: number("sensor_thickness")},
	}
	s := &settings{
		channels: field[[]string](r, "channels"), frames: field[uint64](r, "number_of_images"), limitName: "saturation_value",
		exposure: seconds(number("count_time")),
	}
	s.Size = image.Pt(field[int](r, "image_size_x"), field[int](r, "image_size_y"))
	s.Limit, s.MaskNegative = saturationLimit(number("saturation_value")), field[bool](r, keyNegative)
	if exact := field[*description](r, keySeries); exact != nil {
		s.description = exact.checked()
	} else {
		x.describe(s)
	}
	s.faults, e.settings = append(s.faults, r.faults...), s

	var masks map[string]item
	if data := r.item("pixel_mask"); data != nil && cbor.Unmarshal(data, &masks) != nil {
		masks = map[string]item{everyChannel: data}
	}
	e.pictures = picturesV2(masks)
}

func (e *event) readImageV2(r *reading) error {
	number := field[*uint64](r, "image_id")
	if number == nil {
		return errors.New("it has no image_id")
	}
	e.number, e.pictures = *number, picturesV2(field[map[string]item](r, "data"))
	e.ownSeries, e.ownMask = r.item(keySeries), r.item(keyMask)
	if r.item(keyShot) != nil {
		e.shot, e.exact = field[frame.Shot](r, keyShot), true
		return nil
	}
	date, start := field[time.Time](r, "series_date"), field[rational](r, "start_time")
	if !date.IsZero() && start[1] != 0 {
		e.shot.Start = date.Add(start.duration())
	}
	if e.shot.Exposure = field[rational](r, "real_time").duration(); e.shot.Exposure == 0 && start[1] != 0 {
		e.shot.Exposure = max(field[rational](r, "stop_time").duration()-start.duration(), 0)
	}
	return nil
}

// A rational is so many ticks, and the ticks in a second.
type rational [2]uint64

func (r rational) duration() time.Duration { return seconds(float64(r[0]) / float64(r[1])) }

func picturesV2(items map[string]item) map[string]picture {
	pictures := make(map[string]picture, len(items))
	for channel, data := range items {
		pictures[channel] = newPicture(arrayV2(data)).orSent(data)
	}
	return pictures
}

// arrayV2 reads 40([[rows, columns], TYPE(bytes)]), where the bytes may be
// 56500([algorithm, element size, bytes]).
func arrayV2(data item) (array, error) {
	var grid struct {
		_      struct{} `cbor:",toarray"`
		Shape  []int
		Pixels item
	}
	tag, content, ok := data.head(majorTag)
	if !ok || tag != tagArray || cbor.Unmarshal(content, &grid) != nil || len(grid.Shape) != 2 {
		return array{}, errors.New("it is not an array of rows and columns")
	}
	tag, content, ok = grid.Pixels.head(majorTag)
	a := newArray(image.Pt(grid.Shape[1], grid.Shape[0]), elementOfTag[tag])
	if !ok || a.sample == 0 {
		return array{}, errors.New("its pixels are not little-endian " + input.Samples)
	}
	if tag, compressed, ok := content.head(majorTag); ok && tag == tagCompressed {
		var err error
		if a.compression, content, err = compressedV2(compressed, a.element); err != nil {
			return array{}, err
		}
	}
	var err error
	a.data, err = content.content(majorBytes)
	return a, err
}

func compressedV2(data item, element input.Element) (compression, item, error) {
	var wrapper struct {
		_            struct{} `cbor:",toarray"`
		Algorithm    string
		ElementBytes int
		Content      item
	}
	if err := cbor.Unmarshal(data, &wrapper); err != nil {
		return 0, nil, err
	}
	form, known := compressionOfAlgorithm[wrapper.Algorithm]
	switch {
	case !known:
		return 0, nil, fmt.Errorf("its compression %.20q is unknown", wrapper.Algorithm)
	case form != framedLZ4 && wrapper.ElementBytes != element.Bytes:
		return 0, nil, fmt.Errorf("its %v pixels are shuffled as %d-byte elements", element, wrapper.ElementBytes)
	}
	return form, wrapper.Content, nil
}
