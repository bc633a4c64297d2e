package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"math/bits"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// channelV1 stands for the one channel of a V1 stream, which the protocol does not name.
const channelV1 = "default"

// elementOfName returns the zero Element for a type that frames cannot have.
func elementOfName(name string) input.Element {
	for _, element := range elementOfTag {
		if element.String() == name {
			return element
		}
	}
	return input.Element{}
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

	Energy      float64   `json:"photon_energy"`
	Detector    string    `json:"description"`
	Material    string    `json:"sensor_material"`
	Thickness   float64   `json:"sensor_thickness"`
	Translation []float64 `json:"detector_translation"`
	Orientation []float64 `json:"detector_orientation"`
	Date        string    `json:"data_collection_date"`
	CountTime   float64   `json:"count_time"`
	FrameTime   float64   `json:"frame_time"`

	ChiStart      float64 `json:"chi_start"`
	ChiStep       float64 `json:"chi_increment"`
	KappaStart    float64 `json:"kappa_start"`
	KappaStep     float64 `json:"kappa_increment"`
	OmegaStart    float64 `json:"omega_start"`
	OmegaStep     float64 `json:"omega_increment"`
	PhiStart      float64 `json:"phi_start"`
	PhiStep       float64 `json:"phi_increment"`
	TwoThetaStart float64 `json:"two_theta_start"`
	TwoThetaStep  float64 `json:"two_theta_increment"`
}

// timesV1 are in nanoseconds.
type timesV1 struct {
	Start *float64 `json:"start_time"`
	Real  float64  `json:"real_time"`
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
		e.kind, e.settings = startEvent, &settings{channels: []string{channelV1}}
		if head.Detail != "none" && len(parts) > 1 {
			err = e.readStartV1(parts[1:])
		}
	case "dimage-1.0":
		if head.Frame == nil || len(parts) < 3 {
			return event{}, errors.New("it is an image with no number or no data")
		}
		e.kind, e.number = imageEvent, *head.Frame
		e.pictures = map[string]picture{channelV1: newPicture(arrayV1(parts[1], parts[2])).orSent(parts[2])}
		var times timesV1
		if len(parts) > 3 && json.Unmarshal(parts[3], &times) == nil {
			e.clock, e.shot.Exposure = times.Start, seconds(times.Real/float64(time.Second))
		}
	case "dseries_end-1.0":
		e.kind = endEvent
	default:
		err = fmt.Errorf("its htype %.20q is unknown", head.Type)
	}
	return e, err
}

func (e *event) readStartV1(parts [][]byte) error {
	var config configV1
	s := e.settings
	err := json.Unmarshal(parts[0], &config)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" { // the others have been read
		s.faults = append(s.faults, fmt.Sprintf("its %s cannot be read: it is a JSON %s", mistyped.Field, mistyped.Value))
	} else if err != nil {
		return err
	}
	overflow, frames := bits.Mul64(config.Images, max(config.Triggers, 1))
	if overflow != 0 {
		frames = math.MaxUint64
	}
	s.Size, s.frames = image.Pt(config.Width, config.Height), frames
	s.Limit, s.limitName = saturationLimit(config.Cutoff), "countrate_correction_count_cutoff"
	s.armed, s.exposure, s.period = dateV1(config.Date), seconds(config.CountTime), seconds(config.FrameTime)
	config.experiment().describe(s)
	for tables := parts[1:]; len(tables) >= 2; tables = tables[2:] {
		var shape shapeV1
		_ = json.Unmarshal(tables[0], &shape) // arrayV1 reports a bad mask, and the other tables do not matter
		if shape.Type == "dpixelmask-1.0" {
			e.pictures = map[string]picture{channelV1: newPicture(arrayV1(tables[0], tables[1]))}
		}
	}
	return nil
}

func (c *configV1) experiment() *experiment {
	return &experiment{
		plain:  frame.Geometry{Wavelength: c.Wavelength, Distance: c.Distance, PixelX: c.PixelX, PixelY: c.PixelY, BeamX: c.BeamX, BeamY: c.BeamY},
		energy: c.Energy, detector: c.Detector, translation: c.Translation, orientation: c.Orientation,
		sensor: geometry.Sensor{Material: c.Material, Thickness: c.Thickness},
		axes: map[string]sweep{
			"chi": {c.ChiStart, c.ChiStep}, "kappa": {c.KappaStart, c.KappaStep}, "omega": {c.OmegaStart, c.OmegaStep},
			"phi": {c.PhiStart, c.PhiStep}, armAxis: {c.TwoThetaStart, c.TwoThetaStep},
		},
	}
}

// dateV1 takes the dates of older detectors, which name no zone, for UTC. One that cannot be read is zero.
func dateV1(text string) time.Time {
	date, err := time.Parse(time.RFC3339, text)
	if err != nil {
		date, _ = time.Parse(time.RFC3339, text+"Z")
	}
	return date
}

func arrayV1(description, data []byte) (array, error) {
	var shape shapeV1
	if json.Unmarshal(description, &shape) != nil || len(shape.Shape) != 2 {
		return array{}, errors.New("it is not an array of columns and rows")
	}
	a := newArray(image.Pt(shape.Shape[0], shape.Shape[1]), elementOfName(shape.Sample))
	if a.data = data; a.sample == 0 {
		return array{}, fmt.Errorf("its pixels are %.20q, not %s", shape.Sample, input.Samples)
	}
	switch shape.Encoding {
	case "", "<":
	case "lz4<":
		a.compression = bareLZ4
	case fmt.Sprintf("bs%d-lz4<", 8*a.element.Bytes):
		a.compression = bitshuffleLZ4
	default:
		return array{}, fmt.Errorf("the encoding %.20q of %v pixels is unknown", shape.Encoding, a.element)
	}
	return a, nil
}
