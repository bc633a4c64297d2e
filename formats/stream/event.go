package stream

import (
	"bytes"
	"fmt"
	"image"
	"math"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
)

// The kinds of a series' messages are in the order in which it sends them.
type eventKind uint8

const (
	otherEvent eventKind = iota // such as Jungfraujoch's calibration messages
	startEvent
	imageEvent
	endEvent
)

// An event is a message of either version of the protocol.
type event struct {
	kind   eventKind
	series uint64

	// unique tells apart two series of one number, as after a detector's restart. It may be empty.
	unique string

	settings *settings // of a start
	number   uint64    // of an image
	particulars

	// pictures holds an image's frames, or a start's masks, by channel.
	pictures map[string]picture
}

// particulars are what an image message says beside its pixels.
type particulars struct {
	// shot has the times, and if it is exact, all else that is known too.
	shot  frame.Shot
	exact bool

	// clock is when a V1 frame began, in nanoseconds from an origin that the protocol leaves open.
	clock *float64

	// Each is nil unless the frame differs from its start message.
	ownSeries, ownMask item
}

// A picture is an array, or the reason why it cannot be read.
type picture struct {
	array
	err error
}

// orSent gives a picture in which no pixels were found all that was sent for it, so that a sink can keep that.
func (p picture) orSent(sent []byte) picture {
	if p.err != nil && len(p.data) == 0 {
		p.data = sent
	}
	return p
}

func newPicture(a array, err error) picture {
	if err == nil {
		err = a.check()
	}
	return picture{array: a, err: err}
}

// fits checks a picture against its series' size, unless that is unknown.
func (p picture) fits(size image.Point) error {
	if p.err == nil && size != (image.Point{}) && p.size != size {
		return fmt.Errorf("it has %d × %d pixels, but the series has %d × %d", p.size.X, p.size.Y, size.X, size.Y)
	}
	return p.err
}

// settings are what a start message says of its series. A zero field is unknown.
type settings struct {
	description
	channels  []string
	frames    uint64
	limitName string

	// gapsNegative says that signed frames are to have MaskNegative.
	gapsNegative bool

	scan     scan
	exposure time.Duration

	// V1 dates its frames from armed, and period says how long those took that never came.
	armed  time.Time
	period time.Duration

	// faults say what could not be used.
	faults []string
}

// parse reads a message. The event refers to the bytes of its parts.
func parse(parts [][]byte) (event, error) {
	parseVersion := parseV2
	if bytes.HasPrefix(bytes.TrimLeft(parts[0], " \t\r\n"), []byte("{")) {
		parseVersion = parseV1
	}
	e, err := parseVersion(parts)
	if err == nil && (len(e.pictures) > MaxChannels || e.settings != nil && len(e.settings.channels) > MaxChannels) {
		err = fmt.Errorf("it has more than %d channels", MaxChannels)
	}
	return e, err
}

// length returns a physical length, or 0, which stands for unknown, if it cannot be one.
func length(value float64) float64 {
	return math.Abs(finite(value))
}

func finite(value float64) float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// saturationLimit accepts a limit that a sender wrote as a float.
func saturationLimit(value float64) int64 {
	return int64(min(max(finite(value), 0), math.MaxUint32))
}

// seconds returns a span of time, or 0 if it cannot be one.
func seconds(value float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	if !(value > 0 && value < century) {
		return 0
	}
	return time.Duration(math.Round(value * float64(time.Second)))
}
