package stream

import (
	"errors"
	"fmt"
	"image"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
)

// The CBOR tags and major types of Stream V2.
const (
	tagArray        = 40
	tagSelfDescribe = 55799
	tagCompressed   = 56500

	majorBytes = 2
	majorTag   = 6
)

// sampleOfTag lists the little-endian integer arrays of RFC 8746.
var sampleOfTag = map[uint64]messages.Sample{
	64: messages.Uint8, 69: messages.Uint16, 70: messages.Uint32,
	72: messages.Int8, 77: messages.Int16, 78: messages.Int32,
}

var compressionOfAlgorithm = map[string]compression{"bslz4": bitshuffleLZ4, "bszstd": bitshuffleZstd, "lz4": framedLZ4}

// An item is CBOR that is left where it lies, unlike a cbor.RawMessage, which is a copy.
type item []byte

func (i *item) UnmarshalCBOR(data []byte) error {
	*i = data
	return nil
}

type headV2 struct {
	Type     string  `cbor:"type"`
	Series   *uint64 `cbor:"series_id"`
	UniqueID string  `cbor:"series_unique_id"`
}

type imageV2 struct {
	Number *uint64         `cbor:"image_id"`
	Data   map[string]item `cbor:"data"`
}

type startV2 struct {
	Channels    []string  `cbor:"channels"`
	Width       int       `cbor:"image_size_x"`
	Height      int       `cbor:"image_size_y"`
	Frames      uint64    `cbor:"number_of_images"`
	Saturation  float64   `cbor:"saturation_value"`
	BeamX       float64   `cbor:"beam_center_x"`
	BeamY       float64   `cbor:"beam_center_y"`
	Translation []float64 `cbor:"detector_translation"`
	Distance    float64   `cbor:"detector_distance"`
	Wavelength  float64   `cbor:"incident_wavelength"`
	PixelX      float64   `cbor:"pixel_size_x"`
	PixelY      float64   `cbor:"pixel_size_y"`
	Masks       item      `cbor:"pixel_mask"`

	// MaskNegative is not part of the protocol. A Sender adds it for frames from CBF and TIFF files.
	MaskNegative bool `cbor:"negative_is_masked"`
}

func parseV2(parts [][]byte) (event, error) {
	if len(parts) != 1 {
		return event{}, fmt.Errorf("it has %d parts, and the first is not JSON", len(parts))
	}
	var head headV2
	if err := cbor.Unmarshal(parts[0], &head); err != nil {
		return event{}, err
	}
	kind := map[string]eventKind{"start": startEvent, "image": imageEvent, "end": endEvent}[head.Type]
	switch {
	case head.Type == "":
		return event{}, errors.New("it has no type")
	case kind == otherEvent:
		return event{}, nil
	case head.Series == nil:
		return event{}, errors.New("it has no series_id")
	}
	e := event{kind: kind, series: *head.Series, unique: head.UniqueID}
	var err error
	switch kind {
	case startEvent:
		err = e.readStartV2(parts[0])
	case imageEvent:
		err = e.readImageV2(parts[0])
	}
	return e, err
}

func (e *event) readStartV2(data []byte) error {
	var start startV2
	if err := cbor.Unmarshal(data, &start); err != nil {
		return err
	}
	if start.Distance == 0 && len(start.Translation) == 3 {
		start.Distance = start.Translation[2]
	}
	e.settings = settings{
		channels: start.Channels, size: image.Pt(start.Width, start.Height), frames: start.Frames,
		limit: saturationLimit(start.Saturation), limitName: "saturation_value", maskNegative: start.MaskNegative,
		geometry: frame.Geometry{
			Wavelength: length(start.Wavelength), Distance: length(start.Distance),
			PixelX: length(start.PixelX), PixelY: length(start.PixelY),
			BeamX: finite(start.BeamX), BeamY: finite(start.BeamY),
		},
	}
	var masks map[string]item
	if start.Masks != nil && cbor.Unmarshal(start.Masks, &masks) != nil {
		masks = map[string]item{everyChannel: start.Masks}
	}
	e.pictures = picturesV2(masks)
	return nil
}

func (e *event) readImageV2(data []byte) error {
	var message imageV2
	if err := cbor.Unmarshal(data, &message); err != nil {
		return err
	}
	if message.Number == nil {
		return errors.New("it has no image_id")
	}
	e.number, e.pictures = *message.Number, picturesV2(message.Data)
	return nil
}

func picturesV2(items map[string]item) map[string]picture {
	pictures := make(map[string]picture, len(items))
	for channel, data := range items {
		pictures[channel] = newPicture(arrayV2(data))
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
	a := array{size: image.Pt(grid.Shape[1], grid.Shape[0]), sample: sampleOfTag[tag]}
	if !ok || a.sample == 0 {
		return array{}, errors.New("its pixels are not little-endian integers of 8, 16 or 32 bits")
	}
	if tag, compressed, ok := content.head(majorTag); ok && tag == tagCompressed {
		var err error
		if a.compression, content, err = compressedV2(compressed, a.sample); err != nil {
			return array{}, err
		}
	}
	if _, a.data, ok = content.head(majorBytes); ok {
		return a, nil
	}
	// A string of indefinite length has to be joined.
	return a, cbor.Unmarshal(content, &a.data)
}

func compressedV2(data item, sample messages.Sample) (compression, item, error) {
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
	case form != framedLZ4 && wrapper.ElementBytes != sample.Bytes():
		return 0, nil, fmt.Errorf("its %v pixels are shuffled as %d-byte elements", sample, wrapper.ElementBytes)
	}
	return form, wrapper.Content, nil
}

// head splits a well-formed item of the given major type into its argument and what follows that.
func (i item) head(major byte) (argument uint64, rest item, ok bool) {
	const firstWide, lastWide = 24, 27
	if len(i) == 0 || i[0]>>5 != major || i[0]&31 > lastWide {
		return 0, nil, false
	}
	short := i[0] & 31
	if short < firstWide {
		return uint64(short), i[1:], true
	}
	end := 1 + 1<<(short-firstWide)
	for _, b := range i[1:end] {
		argument = argument<<8 | uint64(b)
	}
	return argument, i[end:], true
}
