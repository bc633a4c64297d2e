package stream

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// An Outgoing series makes the messages of one series. Its methods but Begin may be called at the same time.
type Outgoing struct {
	ID       uint64
	UniqueID string

	// Channel is the name of its one channel.
	Channel string

	// Period, if set, is the time from one frame to the next, for frames whose source has no times.
	// Delay is added to the times that it has, as for frames that are played again.
	Period, Delay time.Duration

	opening *opening
}

// An opening is what a start message announced.
type opening struct {
	date time.Time
	description
	mask *frame.Mask

	// The last other mask, which is slow to encode and often serves many frames.
	mutex     sync.Mutex
	otherMask *frame.Mask
	other     cbor.Tag
}

// A frame must have times, so with none it gets those of a detector that runs at 1 kHz. A series that
// had no Begin dates from when the program began.
const usualPeriod = time.Millisecond

var programBegan = time.Now()

// Start announces a number of frames like those of a source's batch. [Outgoing.Begin] does more.
func (o Outgoing) Start(like messages.Image, frames int) (Message, error) {
	meta, ok := like.Meta.(*frame.Meta)
	if !ok || meta.Series == nil {
		return Message{}, errors.New("the source does not hold detector frames")
	}
	series := meta.Series
	fields := slices.Concat([]any{
		"arm_date", dateTag(o.date()), "channels", []string{o.Channel}, "number_of_images", frames,
		"image_size_x", like.Width, "image_size_y", like.Height, "image_dtype", like.Sample.String(),
		keySeries, descriptionOf(series, image.Pt(like.Width, like.Height)),
	}, placeFields(series), timeFields(meta.Shots, o.Period), goniometerFields(series.Setup, meta.Shots))
	if series.Limit > 0 {
		fields = append(fields, "saturation_value", series.Limit)
	}
	if series.MaskNegative {
		fields = append(fields, keyNegative, true)
	}
	if series.Mask != nil {
		fields = append(fields, "pixel_mask", map[string]any{o.Channel: maskArray(series.Mask)})
	}
	head, err := o.encode("start", fields...)
	if err != nil {
		return Message{}, err
	}
	return join(head)
}

// Begin is Start, and remembers what it announced. The series then dates from its first shot, and a
// frame with another mask, limit or geometry says so. Two shots give the steps in time and angle.
func (o *Outgoing) Begin(like messages.Image, frames int) (Message, error) {
	if meta, ok := like.Meta.(*frame.Meta); ok && meta.Series != nil {
		date := time.Now()
		if len(meta.Shots) > 0 && !meta.Shots[0].Start.IsZero() {
			date = meta.Shots[0].Start
		}
		o.opening = &opening{date: date, description: descriptionOf(meta.Series, image.Pt(like.Width, like.Height)), mask: meta.Series.Mask}
	}
	return o.Start(like, frames)
}

// date has the digits that are sent.
func (o Outgoing) date() time.Time {
	if o.opening == nil {
		return programBegan.Truncate(time.Microsecond)
	}
	return o.opening.date.Truncate(time.Microsecond)
}

func dateTag(date time.Time) cbor.Tag {
	return cbor.Tag{Number: tagDate, Content: date.UTC().Format("2006-01-02T15:04:05.000000-07:00")}
}

func maskArray(mask *frame.Mask) cbor.Tag {
	width, height := mask.Size()
	bits, flags := mask.Table().Bytes(), make([]byte, 4*width*height)
	for i := range width * height {
		flags[4*i] = bits[i/8] >> (i % 8) & 1
	}
	return taggedArray(width, height, messages.Uint32, true, bitshuffle.Encode(flags, 4, bitshuffle.LZ4, 0))
}

func taggedArray(width, height int, sample messages.Sample, compressed bool, data []byte) cbor.Tag {
	typed := cbor.Tag{Content: data}
	for tag, tagged := range elementOfTag {
		if as, _ := tagged.Sample(); as == sample && !tagged.Converted() {
			typed.Number = tag
		}
	}
	if compressed {
		typed.Content = cbor.Tag{Number: tagCompressed, Content: []any{"bslz4", sample.Bytes(), data}}
	}
	return cbor.Tag{Number: tagArray, Content: []any{[]int{height, width}, typed}}
}

// Image makes the message of the frame at a position in a filled batch. It is compressed if the
// source left it so.
func (o Outgoing) Image(number int, batch messages.Image, buffer []byte, position int) (Message, error) {
	head, data, err := o.image(number, batch, buffer, position)
	if err != nil {
		return Message{}, err
	}
	return join(head, data)
}

// image returns a frame's message in two pieces, of which the second is the pixels.
func (o Outgoing) image(number int, batch messages.Image, buffer []byte, position int) (head, data []byte, err error) {
	meta := batch.Meta.(*frame.Meta)
	index := meta.CurrentIndex()
	place, data := index.Frames()[position], index.Stored(position, buffer)
	var header []byte
	switch place.Encoding {
	case preprocess.Plain:
	case preprocess.ByteOffsets:
		data = index.Unpack(nil, position, buffer)
	case preprocess.BitshuffleLZ4: // with its block size spelled out
		header = binary.BigEndian.AppendUint64(nil, uint64(index.Pixels*index.PixelBytes))
		header = binary.BigEndian.AppendUint32(header, place.BlockPixels*uint32(index.PixelBytes))
		data = data[len(header):]
	default:
		return nil, nil, fmt.Errorf("frame %d has no pixels", number)
	}
	var shot frame.Shot
	if position < len(meta.Shots) {
		shot = meta.Shots[position]
	}
	// The pixels end the message. It is encoded with none, and that empty string's one byte is
	// replaced, so that the encoder does not copy them.
	empty := taggedArray(batch.Width, batch.Height, batch.Sample, header != nil, []byte{})
	head, err = o.encode("image", slices.Concat(
		[]any{"image_id", number}, o.shotFields(number, shot), o.opening.departures(meta.Series, image.Pt(batch.Width, batch.Height)),
		[]any{"data", map[string]any{o.Channel: empty}})...)
	if err != nil {
		return nil, nil, err
	}
	const bytesWithLength32 = majorBytes<<5 | 26
	head[len(head)-1] = bytesWithLength32
	return append(binary.BigEndian.AppendUint32(head, uint32(len(header)+len(data))), header...), data, nil
}

func (o Outgoing) shotFields(number int, shot frame.Shot) []any {
	ticks := func(d time.Duration) rational { return rational{uint64(d), uint64(time.Second)} }
	period := cmp.Or(max(o.Period, 0), max(shot.Exposure, 0), usualPeriod)
	start, exposure := shot.Start.Add(o.Delay).Sub(o.date()), cmp.Or(max(shot.Exposure, 0), period)
	if shot.Start.IsZero() || start < 0 {
		start = time.Duration(number) * max(period, exposure)
	}
	var exact *frame.Shot
	if input.KnownShot(shot) {
		exact = &shot
	}
	return []any{
		"series_date", dateTag(o.date()), "start_time", ticks(start), "stop_time", ticks(start + exposure), "real_time", ticks(exposure),
		keyShot, exact,
	}
}

// departures returns the fields of a frame that is not as announced.
func (o *opening) departures(series *frame.Series, size image.Point) (fields []any) {
	if o == nil || series == nil {
		return nil
	}
	if own := descriptionOf(series, size); !reflect.DeepEqual(own, o.description) {
		if len(own.panels()) > 0 && size == o.Size && slices.Equal(own.panels(), o.panels()) {
			own.Setup = new(*own.Setup)
			own.Setup.Panels, own.SamePanels = nil, true
		}
		fields = append(fields, keySeries, own)
	}
	switch {
	case series.Mask == o.mask || size == o.Size && series.Mask.Equal(o.mask):
		return fields
	case series.Mask == nil:
		return append(fields, keyMask, nil)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if series.Mask != o.otherMask {
		o.otherMask, o.other = series.Mask, maskArray(series.Mask)
	}
	return append(fields, keyMask, o.other)
}

// End closes the series.
func (o Outgoing) End() (Message, error) {
	head, err := o.encode("end")
	if err != nil {
		return Message{}, err
	}
	return join(head)
}

// encoding keeps every digit of a shot's time.
var encoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.UserBufferEncMode() // the options are valid

// encode writes a map of keys and values in the order given, since "type" must be first.
func (o Outgoing) encode(kind string, fields ...any) ([]byte, error) {
	const tagWithNumber16 = majorTag<<5 | 25
	fields = append([]any{"type", kind, "series_id", o.ID, "series_unique_id", o.UniqueID}, fields...)
	data := bytes.NewBuffer(binary.BigEndian.AppendUint16(append(make([]byte, 0, 512), tagWithNumber16), tagSelfDescribe))
	mapAt := data.Len()
	for _, field := range slices.Insert(fields, 0, any(len(fields)/2)) {
		if err := encoding.MarshalToBuffer(field, data); err != nil {
			return nil, err
		}
	}
	data.Bytes()[mapAt] |= majorMap << 5 // a count is written as a number is, but for its type
	return data.Bytes(), nil
}
