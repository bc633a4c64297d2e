package stream

import (
	"bytes"
	"fmt"
	"image"
	"math"

	"github.com/pixelbaton/baton/formats/frame"
)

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

	settings settings // of a start
	number   uint64   // of an image

	// pictures holds an image's frames, or a start's masks, by channel.
	pictures map[string]picture
}

// A picture is an array, or the reason why it cannot be read.
type picture struct {
	array
	err error
}

func newPicture(a array, err error) picture {
	if err == nil {
		err = a.check()
	}
	return picture{array: a, err: err}
}

// settings are what a start message says of its series. A zero field is unknown.
type settings struct {
	channels     []string
	size         image.Point
	frames       uint64
	limit        int64
	limitName    string
	maskNegative bool
	geometry     frame.Geometry
}

// parse reads a message. The event refers to the bytes of its parts.
func parse(parts [][]byte) (event, error) {
	parseVersion := parseV2
	if bytes.HasPrefix(bytes.TrimLeft(parts[0], " \t\r\n"), []byte("{")) {
		parseVersion = parseV1
	}
	e, err := parseVersion(parts)
	if err == nil && max(len(e.pictures), len(e.settings.channels)) > MaxChannels {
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
