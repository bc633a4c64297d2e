package imagefile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
)

const (
	binarySection = "--CIF-BINARY-FORMAT-SECTION--"
	binaryStart   = "\x0C\x1A\x04\xD5"
)

func isCBF(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(head, "\uFEFF \r\n"), []byte("###CBF"))
}

var cbfTypes = map[string]pixelType{
	"unsigned 8-bit integer": {1, 'u'}, "unsigned 16-bit integer": {2, 'u'}, "unsigned 32-bit integer": {4, 'u'},
	"signed 8-bit integer": {1, 'i'}, "signed 16-bit integer": {2, 'i'}, "signed 32-bit integer": {4, 'i'},
	"signed 32-bit real ieee": {4, 'f'}, "signed 64-bit real ieee": {8, 'f'},
}

// cbfText returns all that comes before the pixels.
func cbfText(content io.ReaderAt) (string, error) {
	var encoding string
	text, err := readText(content, 0, func(text []byte) int {
		if at := bytes.Index(text, []byte(binaryStart)); at >= 0 {
			return at
		}
		_, rest, _ := bytes.Cut(text, []byte("Content-Transfer-Encoding:"))
		if line, _, whole := bytes.Cut(rest, []byte("\n")); whole && !bytes.Contains(bytes.ToUpper(line), []byte("BINARY")) {
			encoding = string(bytes.TrimSpace(line))
			return 0
		}
		return -1
	})
	if encoding != "" {
		err = input.Limitation("it is an imgCIF file with the encoding %.40s, and only binary ones (CBF) can be read", encoding)
	}
	return text, err
}

// cbfTail returns the text after the pixels, which end at an offset.
func cbfTail(content io.ReaderAt, end int64) (string, error) {
	tail := input.Borrow(maxHeader)
	defer input.Recycle(tail)
	n, _ := content.ReadAt(*tail, end) // the pixels may be whole with nothing after them
	_, text, _ := bytes.Cut((*tail)[:n], []byte(binarySection+"--"))
	if bytes.Contains(text, []byte(binarySection)) {
		return "", input.Limitation("it is a CBF file of several arrays")
	}
	return string(text), nil
}

// mimeFields reads "Name: value" lines.
func mimeFields(text string) keys {
	fields := keys{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(line, ":"); found {
			fields[strings.ToLower(strings.TrimSpace(name))] = strings.Trim(value, "\" \t\r\n")
		}
	}
	return fields
}

func (image *Image) parseCBF(content io.ReaderAt) error {
	text, err := cbfText(content)
	if err != nil {
		return err
	}
	header, mime, _ := strings.Cut(text, binarySection)
	c := readCIF(header)
	if err := image.locateCBF(c, mime, int64(len(text)+len(binaryStart))); err != nil {
		return err
	}
	p := image.readPilatus(header)

	// CBFlib may put categories after the pixels. In a compressed file they are far away, so they are
	// looked for only where they are needed.
	_, far := content.(*unpacker)
	if far && (c["_axis.id"] != nil || image.Series.Geometry.Distance != 0 || !strings.Contains(header, "written by CBFlib")) {
		image.tailUnseen = true
	} else if tail, err := cbfTail(content, image.end); err != nil {
		return err
	} else if strings.Contains(tail, "_") {
		c = readCIF(header + tail)
	}

	image.texts, image.cif = []string{header}, c
	detector := c.first("_diffrn_detector")
	names := []string{strings.TrimLeft(p["detector"], ": \t"), detector.text("type")}
	// Floats have been processed, so they have marks of gaps only if the header names the detector.
	likely := !image.Float || input.MarksGapsNegative(strings.Join(names, " "))
	image.Series.MaskNegative = likely && !namesAnother(names) || input.MarksGapsNegative(detector.text("id")+" "+detector.text("details"))
	image.Series.Names.Detector = strings.TrimSpace(cmp.Or(names...))
	image.readImgCIF(c)
	image.refuseCurved(strings.Join(names, " "))
	return nil
}

// namesAnother reports whether a detector is named, and is neither a PILATUS nor an EIGER. The rest of
// the header cannot tell, since many detectors write one in the PILATUS convention.
func namesAnother(names []string) (another bool) {
	for _, name := range names {
		name = strings.ToLower(name)
		if input.MarksGapsNegative(name) || strings.Contains(name, "dectris") {
			return false
		}
		another = another || !slices.Contains([]string{"", "unknown", "none", "(nil)", "(null)"}, name)
	}
	return another
}

// cbfCompression returns the name of the compression without its prefix, in lower case.
func cbfCompression(mime string) string {
	_, rest, _ := strings.Cut(strings.ToLower(mime), "x-cbf_")
	return cmp.Or(rest[:indexOrEnd(rest, strings.IndexAny(rest, "\"; \r\n"))], "none")
}

// locateCBF reads the MIME header of the pixels.
func (image *Image) locateCBF(c cif, mime string, start int64) error {
	fields, compression := mimeFields(mime), cbfCompression(mime)
	if compression != "byte_offset" && compression != "none" {
		return input.Limitation("it is a CBF file with %.40s compression; byte offset and none can be read", compression)
	}
	if strings.EqualFold(fields["x-binary-element-byte-order"], "BIG_ENDIAN") {
		return input.Limitation("it is a big-endian CBF file")
	}
	if err := image.setType(cmp.Or(fields["x-binary-element-type"], "signed 32-bit integer"), cbfTypes); err != nil {
		return err
	}
	if image.Bytes == 8 && compression != "none" {
		return input.Limitation("it is a CBF file of 64-bit floats with byte offset compression")
	}
	size, err := image.setCBFShape(c, fields)
	if err != nil {
		return err
	}
	const longestDifference = 1 + 2 + 4 + 8
	pixels := int64(image.Width * image.Height)
	if size < pixels || size > min(longestDifference*pixels, maxFileBytes) || compression == "none" && size != int64(image.Size()) {
		return fmt.Errorf("it claims %d bytes for %d pixels", size, pixels)
	}
	image.section = section{start: start, size: size, digest: digestOf(fields["content-md5"]), byteOffsets: compression != "none"}
	image.end, image.decode = start+size, image.decodeSection
	return nil
}

// setCBFShape also returns how many bytes are stored.
func (h *Header) setCBFShape(c cif, fields keys) (size int64, err error) {
	const fast, slow = "X-Binary-Size-Fastest-Dimension", "X-Binary-Size-Second-Dimension"
	if number(fields["x-binary-size-third-dimension"]) > 1 {
		return 0, input.Limitation("it is a CBF file whose array has three dimensions")
	}
	if fields[strings.ToLower(fast)] == "" { // older files give the shape only in imgCIF
		fields[strings.ToLower(fast)] = c.where("_array_structure_list", "precedence", "1").text("dimension")
		fields[strings.ToLower(slow)] = c.where("_array_structure_list", "precedence", "2").text("dimension")
	}
	sizes, err := fields.counts(fast, slow, "X-Binary-Size")
	if err = cmp.Or(err, h.setShape(sizes[0], sizes[1])); err != nil {
		return 0, err
	}
	if elements := fields["x-binary-number-of-elements"]; elements != "" && number(elements) != float64(h.Width*h.Height) {
		return 0, fmt.Errorf("it claims %.40s pixels in %d rows of %d", elements, h.Height, h.Width)
	}
	return int64(sizes[2]), nil
}
