package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"math/bits"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
)

// channelV1 stands for the one channel of a V1 stream, which the protocol does not name.
const channelV1 = "default"

var sampleOfName = map[string]messages.Sample{
	"uint8": messages.Uint8, "uint16": messages.Uint16, "uint32": messages.Uint32,
	"int8": messages.Int8, "int16": messages.Int16, "int32": messages.Int32,
}

type headV1 struct {
	Type   string  `json:"htype"`
	Series *uint64 `json:"series"`
	Frame  *uint64 `json:"frame"`
	Detail string  `json:"header_detail"`
}

// A shapeV1 describes the part after it.
type shapeV1 struct {
	Type     string `json:"htype"`
	Shape    []int  `json:"shape"`
	Sample   string `json:"type"`
	Encoding string `json:"encoding"`
}

type configV1 struct {
	Images     uint64  `json:"nimages"`
	Triggers   uint64  `json:"ntrigger"`
	Width      int     `json:"x_pixels_in_detector"`
	Height     int     `json:"y_pixels_in_detector"`
	Cutoff     float64 `json:"countrate_correction_count_cutoff"`
	BeamX      float64 `json:"beam_center_x"`
	BeamY      float64 `json:"beam_center_y"`
	Distance   float64 `json:"detector_distance"`
	Wavelength float64 `json:"wavelength"`
	PixelX     float64 `json:"x_pixel_size"`
	PixelY     float64 `json:"y_pixel_size"`
}

func parseV1(parts [][]byte) (event, error) {
	var head headV1
	if err := json.Unmarshal(parts[0], &head); err != nil {
		return event{}, err
	}
	if head.Series == nil {
		return event{}, errors.New("it names no series")
	}
	e := event{series: *head.Series}
	var err error
	switch head.Type {
	case "dheader-1.0":
		e.kind, e.settings.channels = startEvent, []string{channelV1}
		if head.Detail != "none" && len(parts) > 1 {
			err = e.readStartV1(parts[1:])
		}
	case "dimage-1.0":
		if head.Frame == nil || len(parts) < 3 {
			return event{}, errors.New("it is an image with no number or no data")
		}
		e.kind, e.number = imageEvent, *head.Frame
		e.pictures = map[string]picture{channelV1: newPicture(arrayV1(parts[1], parts[2]))}
	case "dseries_end-1.0":
		e.kind = endEvent
	default:
		err = fmt.Errorf("its htype %.20q is unknown", head.Type)
	}
	return e, err
}

func (e *event) readStartV1(parts [][]byte) error {
	var config configV1
	if err := json.Unmarshal(parts[0], &config); err != nil {
		return err
	}
	overflow, frames := bits.Mul64(config.Images, max(config.Triggers, 1))
	if overflow != 0 {
		frames = math.MaxUint64
	}
	e.settings = settings{
		channels: e.settings.channels, size: image.Pt(config.Width, config.Height), frames: frames,
		limit: saturationLimit(config.Cutoff), limitName: "countrate_correction_count_cutoff",
		geometry: frame.Geometry{
			Wavelength: length(config.Wavelength), Distance: length(config.Distance),
			PixelX: length(config.PixelX), PixelY: length(config.PixelY), BeamX: config.BeamX, BeamY: config.BeamY,
		},
	}
	for tables := parts[1:]; len(tables) >= 2; tables = tables[2:] {
		var shape shapeV1
		_ = json.Unmarshal(tables[0], &shape) // arrayV1 reports a bad mask, and the other tables do not matter
		if shape.Type == "dpixelmask-1.0" {
			e.pictures = map[string]picture{channelV1: newPicture(arrayV1(tables[0], tables[1]))}
		}
	}
	return nil
}

func arrayV1(description, data []byte) (array, error) {
	var shape shapeV1
	if json.Unmarshal(description, &shape) != nil || len(shape.Shape) != 2 {
		return array{}, errors.New("it is not an array of columns and rows")
	}
	a := array{size: image.Pt(shape.Shape[0], shape.Shape[1]), sample: sampleOfName[shape.Sample], data: data}
	if a.sample == 0 {
		return array{}, fmt.Errorf("its pixels are %.20q, not integers of 8, 16 or 32 bits", shape.Sample)
	}
	switch shape.Encoding {
	case "", "<":
	case "lz4<":
		a.compression = bareLZ4
	case fmt.Sprintf("bs%d-lz4<", 8*a.sample.Bytes()):
		a.compression = bitshuffleLZ4
	default:
		return array{}, fmt.Errorf("the encoding %.20q of %v pixels is unknown", shape.Encoding, a.sample)
	}
	return a, nil
}
