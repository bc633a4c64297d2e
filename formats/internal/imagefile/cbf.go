package imagefile

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels"
)

const (
	binarySection = "--CIF-BINARY-FORMAT-SECTION--"
	binaryStart   = "\x0C\x1A\x04\xD5"
	maxCBFHeader  = 1 << 20
)

func isCBF(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(head, "\uFEFF \r\n"), []byte("###CBF"))
}

// cbfText returns all that comes before the pixels.
func cbfText(content io.ReaderAt) (string, error) {
	for size := 4096; size <= maxCBFHeader; size *= 4 {
		head := make([]byte, size)
		n, err := content.ReadAt(head, 0)
		if text, _, found := bytes.Cut(head[:n], []byte(binaryStart)); found {
			return string(text), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("no binary data starts within its first %d bytes", maxCBFHeader)
}

// mimeFields reads "Name: value" lines, with names in lower case.
func mimeFields(text string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(line, ":"); found {
			fields[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(value, "\" \t\r\n")
		}
	}
	return fields
}

func parseCBF(content io.ReaderAt) (*Image, error) {
	text, err := cbfText(content)
	if err != nil {
		return nil, err
	}
	comments, mime, _ := strings.Cut(text, binarySection)
	fields := mimeFields(mime)
	count := func(name string) uint64 {
		value, bad := strconv.ParseUint(fields[strings.ToLower(name)], 10, 63)
		if bad != nil && err == nil {
			err = fmt.Errorf("its header has no number for %s", name)
		}
		return value
	}
	width, height, size := count("X-Binary-Size-Fastest-Dimension"), count("X-Binary-Size-Second-Dimension"), count("X-Binary-Size")
	if err = cmp.Or(err, checkShape(width, height)); err != nil {
		return nil, err
	}
	image := &Image{Header: Header{Width: int(width), Height: int(height), Detector: true}}
	image.readPilatus(comments)
	if err := image.setCBFType(fields); err != nil {
		return nil, err
	}
	const longestDifference = 1 + 2 + 4 + 8
	if elements := fields["x-binary-number-of-elements"]; elements != "" && count("X-Binary-Number-of-Elements") != width*height {
		return nil, fmt.Errorf("it claims %s pixels in %d rows of %d", elements, height, width)
	}
	if size < width*height || size > min(longestDifference*width*height, maxFileBytes) {
		return nil, fmt.Errorf("it claims %d bytes for %d pixels", size, width*height)
	}
	if !strings.Contains(strings.ToUpper(mime), "X-CBF_BYTE_OFFSET") {
		return nil, errors.New("its compression is not x-CBF_BYTE_OFFSET, the one that detectors write")
	}
	start := int64(len(text) + len(binaryStart))
	image.end = start + int64(size)
	image.decode = func(dst []byte, content io.ReaderAt) error {
		return image.decodeCBF(dst, io.NewSectionReader(content, start, int64(size)), fields["content-md5"])
	}
	return image, nil
}

func (h *Header) setCBFType(fields map[string]string) error {
	kind := strings.ToLower(cmp.Or(fields["x-binary-element-type"], "signed 32-bit integer"))
	h.Signed = !strings.HasPrefix(kind, "unsigned")
	width := slices.Index([]string{"signed 8-bit integer", "signed 16-bit integer", "signed 32-bit integer"}, strings.TrimPrefix(kind, "un"))
	if width < 0 {
		return fmt.Errorf("the pixels are of type %q, and only integers of 8, 16 or 32 bits can be processed", kind)
	}
	if h.Bytes = 1 << width; strings.EqualFold(fields["x-binary-element-byte-order"], "BIG_ENDIAN") {
		return errors.New("it claims big-endian differences, which the format does not have")
	}
	return nil
}

func (h *Header) decodeCBF(dst []byte, section *io.SectionReader, digest string) error {
	stored := input.Borrow(int(section.Size()))
	defer input.Recycle(stored)
	if _, err := io.ReadFull(section, *stored); err != nil {
		return err
	}
	if want, err := base64.StdEncoding.DecodeString(digest); err == nil && len(want) == md5.Size && md5.Sum(*stored) != [md5.Size]byte(want) {
		return errors.New("its pixels fail their MD5 checksum")
	}
	switch h.Bytes {
	case 1:
		return addDifferences(dst, *stored)
	case 2:
		return addDifferences(kernels.View[uint16](dst), *stored)
	}
	return addDifferences(kernels.View[uint32](dst), *stored)
}

// addDifferences undoes byte-offset compression: each pixel is the one before plus a difference of
// 1, 2, 4 or 8 bytes, where the least value of one width announces the next.
func addDifferences[T uint8 | uint16 | uint32](pixels []T, src []byte) error {
	var value T
	at := 0
	for i := range pixels {
		if at >= len(src) {
			return fmt.Errorf("its data ends after %d of %d pixels", i, len(pixels))
		}
		difference := int64(int8(src[at]))
		if at++; difference == math.MinInt8 {
			var size int
			difference, size = wideDifference(src[at:])
			if at += size; at > len(src) {
				return fmt.Errorf("its data ends inside pixel %d of %d", i, len(pixels))
			}
		}
		value += T(difference)
		pixels[i] = value
	}
	if left := bytes.TrimRight(src[at:], "\x00"); len(left) > 0 {
		return fmt.Errorf("%d bytes are left after its last pixel", len(left))
	}
	return nil
}

// wideDifference returns a difference and its size, which may exceed that of src.
func wideDifference(src []byte) (difference int64, size int) {
	var padded [2 + 4 + 8]byte
	copy(padded[:], src)
	if short := int16(binary.LittleEndian.Uint16(padded[:])); short != math.MinInt16 {
		return int64(short), 2
	}
	if long := int32(binary.LittleEndian.Uint32(padded[2:])); long != math.MinInt32 {
		return int64(long), 6
	}
	return int64(binary.LittleEndian.Uint64(padded[6:])), len(padded)
}
