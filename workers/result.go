package workers

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// A result is a [baton.Result] as it travels. One coordinator reads those of all workers, so it has
// no field names.
type result struct {
	_                 struct{} `cbor:",toarray"`
	Name              string
	Frame, Reduced    int
	Err               *fault
	Device            string
	Input, Output     shape
	Origin            *origin
	Steps             []step
	Filling, Fetching time.Duration
	Values            []value
	Stored            *stored
	Notices           []string
}

// A noticer is a Meta that has something to tell of its picture, as a photo's has.
type noticer interface{ Notices() []string }

// notices are all that travels of one.
type notices struct{ texts []string }

func (n *notices) Notices() []string { return n.texts }

type shape struct {
	_                       struct{} `cbor:",toarray"`
	Sample                  messages.Sample
	Channels, Width, Height int
}

func shapeOf(m messages.Image) shape {
	return shape{Sample: m.Sample, Channels: m.Channels, Width: m.Width, Height: m.Height}
}

func (s shape) image() messages.Image {
	return messages.Image{
		Sample: s.Sample, Channels: s.Channels, Width: s.Width, Height: s.Height, Region: image.Rect(0, 0, s.Width, s.Height), Frames: 1,
	}
}

type step struct {
	_                                                    struct{} `cbor:",toarray"`
	Node, Device                                         string
	Tiles                                                int
	Fallback                                             *fallback
	Waiting, Allocating, Upload, Kernels, Readback, Busy time.Duration
}

type fallback struct {
	Reason      messages.Reason
	Device      string
	Need, Limit int64
	Err         *fault
}

// kinds are the errors that errors.Is still finds after the journey.
var kinds = []error{baton.ErrMissing, baton.ErrDamaged, detector.ErrNoGeometry, errors.ErrUnsupported}

// A fault is the text of an error, and its index in kinds or -1.
type fault struct {
	Text string
	Kind int
}

func faultOf(err error) *fault {
	if err == nil {
		return nil
	}
	return &fault{err.Error(), slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })}
}

func (f *fault) Error() string { return f.Text }
func (f *fault) Is(target error) bool {
	return f.Kind >= 0 && f.Kind < len(kinds) && target == kinds[f.Kind]
}

func (f *fault) local(paths *paths) error {
	if f == nil {
		return nil
	}
	return &fault{paths.local(f.Text), f.Kind}
}

type packer struct {
	worker string
	setups *lastSetup
	types  valueTypes
	keeps  bool
}

func (p packer) place(device string) string {
	if device == "" {
		return ""
	}
	return device + "@" + p.worker
}

func (p packer) pack(r *baton.Result) (result, error) {
	share := time.Duration(max(r.Input.Frames, 1))
	if r.Reduced > 0 {
		share = 1
	}
	packed := result{
		Name: r.Name, Frame: r.Frame, Reduced: r.Reduced, Err: faultOf(r.Err), Device: p.place(r.Device), Input: shapeOf(r.Input), Output: shapeOf(r.Output.Image),
		Filling: r.Filling / share, Fetching: r.Fetching / share,
	}
	if meta, ok := r.Output.Image.Meta.(noticer); ok {
		packed.Notices = meta.Notices()
	}
	if meta, ok := r.Input.Meta.(*frame.Meta); ok && meta.Series != nil {
		var err error
		if packed.Origin, err = p.originOf(r, meta); err != nil {
			return result{}, err
		}
		if p.keeps {
			packed.Stored = &stored{r.Stored, meta.Series.Names, meta.Series.StrictLimit, masksOf(meta.Series)}
		}
	}
	for _, s := range r.Steps {
		taken := step{
			Node: s.Node, Device: s.Device, Tiles: s.Tiles, Waiting: s.Waiting / share, Allocating: s.Allocating / share,
			Upload: s.Upload / share, Kernels: s.Kernels / share, Readback: s.Readback / share, Busy: s.Busy / share,
		}
		if f := s.Fallback; f != nil {
			taken.Fallback = &fallback{f.Reason, p.place(f.Device), f.Need, f.Limit, faultOf(f.Err)}
		}
		packed.Steps = append(packed.Steps, taken)
	}
	for _, measured := range r.Measurements() {
		one, err := p.types.pack(measured)
		if err != nil {
			return result{}, fmt.Errorf("a %T cannot be sent: %w", measured.Value, err)
		}
		packed.Values = append(packed.Values, one)
	}
	return packed, nil
}

type unpacker struct {
	types  valueTypes
	paths  *paths
	setups *lastSetup
}

type unpacked struct {
	baton.Result
	masks [2]messages.Key
}

// unpack returns the results of one item.
func (u unpacker) unpack(item []byte) ([]unpacked, error) {
	var all []result
	if err := decoding.Unmarshal(item, &all); err != nil {
		return nil, fmt.Errorf("a worker's result cannot be read: %w", err)
	}
	results := make([]unpacked, len(all))
	for i, p := range all {
		r := &results[i].Result
		*r = baton.Result{
			Name: u.paths.local(p.Name), Frame: p.Frame, Reduced: p.Reduced, Err: p.Err.local(u.paths), Device: p.Device, Input: p.Input.image(),
			Steps: u.reports(p.Steps), Filling: p.Filling, Fetching: p.Fetching, Output: baton.Output{Image: p.Output.image()},
		}
		if len(p.Notices) > 0 {
			r.Output.Image.Meta = &notices{p.Notices}
		}
		if r.Input.Frames = max(p.Reduced, 1); p.Origin != nil {
			meta, err := u.metaOf(p.Origin)
			if err != nil {
				return nil, err
			}
			if r.Input.Meta = meta; p.Stored != nil {
				meta.Series.Names, meta.Series.StrictLimit, results[i].masks = p.Stored.Names, p.Stored.StrictLimit, p.Stored.Masks
				r.Stored = p.Stored.Stored
				r.Stored.File = u.paths.local(r.Stored.File)
			}
		}
		measured := make([]baton.Measurement, len(p.Values))
		for j, packed := range p.Values {
			value, err := u.types.unpack(packed)
			if err != nil {
				return nil, err
			}
			measured[j] = baton.Measurement{Node: packed.Node, Value: value}
		}
		r.SetMeasurements(measured)
	}
	return results, nil
}

func (u unpacker) reports(steps []step) []baton.Report {
	reports := make([]baton.Report, len(steps))
	for i, s := range steps {
		reports[i] = baton.Report{
			Node: s.Node, Device: s.Device, Tiles: s.Tiles, Waiting: s.Waiting, Allocating: s.Allocating, Busy: s.Busy,
			Timings: messages.Timings{Upload: s.Upload, Kernels: s.Kernels, Readback: s.Readback},
		}
		if f := s.Fallback; f != nil {
			reports[i].Fallback = &baton.Shortfall{Reason: f.Reason, Device: f.Device, Need: f.Need, Limit: f.Limit, Err: f.Err.local(u.paths)}
		}
	}
	return reports
}
