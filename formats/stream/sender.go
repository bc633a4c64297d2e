package stream

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/sys/zmq"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// A Sender plays the detector's part in Stream V2. It waits for its reader and drops nothing.
type Sender struct {
	socket  *zmq.Socket
	address string
}

// Listen binds a sender to a ZeroMQ address, or to a port of the loopback interface.
func Listen(address string) (*Sender, error) {
	socket, err := zmq.Listen(zmq.Push, address, zmq.Options{Queue: socketQueue, Wait: heartbeat})
	if err != nil {
		return nil, err
	}
	return &Sender{socket: socket, address: socket.Address()}, nil
}

// Address returns where the sender listens, with the port that the system chose for port 0.
func (s *Sender) Address() string { return s.address }

// Send sends a message and frees it.
func (s *Sender) Send(ctx context.Context, message Message) error {
	defer message.Discard()
	return send(ctx, s.socket, zmq.Message{message.part}, func() {})
}

// Close waits at most linger for queued messages to leave.
func (s *Sender) Close(linger time.Duration) error {
	return s.socket.Close(linger)
}

// A Message is ready to send. It lies outside Go's heap, and must be sent or discarded.
type Message struct {
	part *zmq.Part
}

// Discard frees a message that will not be sent.
func (m Message) Discard() { m.part.Close() }

// An Outgoing series makes the messages of one series. Its methods may be called at the same time.
type Outgoing struct {
	ID       uint64
	UniqueID string

	// Channel is the name of its one channel.
	Channel string
}

// Start announces a number of frames like those of a source's batch.
func (o Outgoing) Start(like messages.Image, frames int) (Message, error) {
	meta, ok := like.Meta.(*frame.Meta)
	if !ok {
		return Message{}, errors.New("the source does not hold detector frames")
	}
	series, geometry := meta.Series, meta.Series.Geometry
	fields := []any{
		"channels", []string{o.Channel}, "number_of_images", frames,
		"image_size_x", like.Width, "image_size_y", like.Height, "image_dtype", like.Sample.String(),
		"beam_center_x", geometry.BeamX, "beam_center_y", geometry.BeamY,
		"pixel_size_x", geometry.PixelX, "pixel_size_y", geometry.PixelY, "incident_wavelength", geometry.Wavelength,
		"detector_translation", []float64{geometry.BeamX * geometry.PixelX, geometry.BeamY * geometry.PixelY, geometry.Distance},
	}
	if series.Limit > 0 {
		fields = append(fields, "saturation_value", series.Limit)
	}
	if series.MaskNegative {
		fields = append(fields, "negative_is_masked", true)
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
	for tag, tagged := range sampleOfTag {
		if tagged == sample {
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
	index := &batch.Meta.(*frame.Meta).Index
	place := index.Frames()[position]
	var header, data []byte
	switch place.Encoding {
	case preprocess.Plain:
		data = buffer[place.Offset:][:index.Pixels*index.PixelBytes]
	case preprocess.BitshuffleLZ4:
		header = binary.BigEndian.AppendUint64(nil, uint64(index.Pixels*index.PixelBytes))
		header = binary.BigEndian.AppendUint32(header, place.BlockPixels*uint32(index.PixelBytes))
		data = buffer[index.Words[place.Starts] : int(place.Offset)+index.Pixels%8*index.PixelBytes]
	default:
		return Message{}, fmt.Errorf("frame %d has no pixels", number)
	}
	// The pixels end the message. It is encoded with none, and that empty string's one byte is
	// replaced, so that they are copied only once.
	empty := taggedArray(batch.Width, batch.Height, batch.Sample, header != nil, []byte{})
	head, err := o.encode("image", "image_id", number, "data", map[string]any{o.Channel: empty})
	if err != nil {
		return Message{}, err
	}
	const bytesWithLength32 = majorBytes<<5 | 26
	head[len(head)-1] = bytesWithLength32
	return join(binary.BigEndian.AppendUint32(head, uint32(len(header)+len(data))), header, data)
}

// End closes the series.
func (o Outgoing) End() (Message, error) {
	head, err := o.encode("end")
	if err != nil {
		return Message{}, err
	}
	return join(head)
}

// encode writes a map of fewer than 24 keys and values in the order given, since "type" must be first.
func (o Outgoing) encode(kind string, fields ...any) ([]byte, error) {
	const tagWithNumber16, shortMap = majorTag<<5 | 25, 5 << 5
	fields = append([]any{"type", kind, "series_id", o.ID, "series_unique_id", o.UniqueID}, fields...)
	data := append(binary.BigEndian.AppendUint16([]byte{tagWithNumber16}, tagSelfDescribe), shortMap|byte(len(fields)/2))
	for _, field := range fields {
		encoded, err := cbor.Marshal(field)
		if err != nil {
			return nil, err
		}
		data = append(data, encoded...)
	}
	return data, nil
}

func join(pieces ...[]byte) (Message, error) {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	part, err := zmq.NewPart(size)
	if err != nil {
		return Message{}, err
	}
	room := part.Bytes()
	for _, piece := range pieces {
		room = room[copy(room, piece):]
	}
	return Message{part: part}, nil
}
