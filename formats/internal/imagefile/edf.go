package imagefile

import (
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// An EDF file is a run of blocks, each a header in braces and then its data.

var edfStart = regexp.MustCompile(`^\s*\{\s*[\w#][^"{}=]*=`)

func isEDF(head []byte) bool { return edfStart.Match(head) }

var edfTypes = map[string]pixelType{
	"unsignedbyte": {1, 'u'}, "unsigned8": {1, 'u'}, "unsignedchar": {1, 'u'},
	"signedbyte": {1, 'i'}, "signed8": {1, 'i'}, "signedchar": {1, 'i'},
	"unsignedshort": {2, 'u'}, "unsigned16": {2, 'u'}, "unsignedshortinteger": {2, 'u'},
	"signedshort": {2, 'i'}, "signed16": {2, 'i'},
	"unsignedinteger": {4, 'u'}, "unsigned32": {4, 'u'}, "unsignedlong": {4, 'u'},
	"signedinteger": {4, 'i'}, "signed32": {4, 'i'}, "signedlong": {4, 'i'},
	"unsigned64": {8, 'u'}, "signed64": {8, 'i'},
	"floatvalue": {4, 'f'}, "float": {4, 'f'}, "floatieee32": {4, 'f'}, "float32": {4, 'f'},
	"doublevalue": {8, 'f'}, "double": {8, 'f'}, "floatieee64": {8, 'f'}, "doubleieee64": {8, 'f'},
}

// edfHeader reads the header at an offset, up to its data.
func edfHeader(content io.ReaderAt, offset int64) (string, error) {
	text, err := readText(content, offset, func(text []byte) int {
		for rest, found := text, true; found; {
			_, rest, found = bytes.Cut(rest, []byte("}"))
			if data, ends := bytes.CutPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n")); ends {
				return len(text) - len(data)
			}
		}
		return -1
	})
	if err == nil && !strings.HasPrefix(strings.TrimLeft(text, " \t\r\n\x00"), "{") {
		err = fmt.Errorf("no header starts at byte %d", offset)
	}
	return text, err
}

func (image *Image) parseEDF(content io.ReaderAt, page Page) error {
	text, err := edfHeader(content, page.Offset)
	if err != nil {
		return err
	}
	k, start := readKeys(text), page.Offset+int64(len(text))
	if image.first == nil {
		image.first = &firstPage{maskNegative: input.HeaderMarksGapsNegative(text)}
		// A general block has no image, and gives defaults for those that follow.
		if k["edf_dataformatversion"] != "" && number(k["edf_binarysize"]) == 0 {
			image.first.defaults, page.Offset = k, start
			maps.DeleteFunc(k, func(name, _ string) bool { return name == "size" || strings.HasPrefix(name, "edf_") })
			return image.parseEDF(content, page)
		}
	}
	for name, value := range image.first.defaults {
		k[name] = cmp.Or(k[name], value)
	}
	image.Series.MaskNegative = image.readPilatus(text).dectris() || image.first.maskNegative || input.HeaderMarksGapsNegative(text)
	image.keys, image.texts = k, []string{text}
	image.describeEDF(k)
	err = image.locateEDF(k, start, page.Index)
	image.setFloatDummy(input.SAXSDummy(k["dummy"], k["ddummy"]))
	return err
}

func (image *Image) locateEDF(k keys, start int64, index int) error {
	claimed, _ := strconv.ParseUint(cmp.Or(k["edf_binarysize"], k["size"]), 10, 60) // 0 if it is left out
	size := int64(claimed)
	if image.mayEnd = true; size > 0 {
		image.next = start + size
	}
	if err := image.setEDFLayout(k); err != nil {
		return err
	}
	bigEndian := strings.EqualFold(k["byteorder"], "HighByteFirst")
	if image.Bytes > 1 && !bigEndian && !strings.EqualFold(k["byteorder"], "LowByteFirst") {
		return errors.New("its header has no ByteOrder")
	}
	if compression := strings.ToLower(k["compression"]); compression != "" && !strings.HasPrefix(compression, "no") && compression != "uncompressed" {
		return image.compressedAt(start, size, k["compression"], bigEndian)
	}
	needed := int64(image.count) * int64(image.Size())
	if size == 2*needed && strings.HasSuffix(strings.ToLower(k["datatype"]), "long") { // as C's, on a 64-bit machine
		image.Bytes, needed = 8, size
	}
	if size != 0 && size < needed {
		image.count = 1
		return fmt.Errorf("it claims %d bytes for pixels that take %d", size, needed)
	}
	image.next = start + max(size, needed)
	image.storedAt(start+int64(index)*int64(image.Size()), bigEndian)
	return nil
}

func (image *Image) setEDFLayout(k keys) error {
	const maxCount = 1 << 28
	dims := keys{"dim_1": k["dim_1"], "dim_2": cmp.Or(k["dim_2"], "1"), "dim_3": cmp.Or(k["dim_3"], "1")}
	shape, err := dims.counts("Dim_1", "Dim_2", "Dim_3")
	switch {
	case k["edf_binaryfilename"] != "":
		return input.Limitation("it is an EDF header whose pixels are in another file, %.200s", k["edf_binaryfilename"])
	case number(k["dim_4"]) > 1:
		return input.Limitation("it is an EDF file of more than three dimensions")
	case number(k["datavalueoffset"]) != 0:
		return input.Limitation("it is an EDF file with a DataValueOffset")
	case err != nil:
		return err
	case k["datatype"] == "":
		return errors.New("its header has no DataType")
	case shape[2] < 1 || shape[2] > maxCount:
		return fmt.Errorf("it claims %d images", shape[2])
	}
	if err := cmp.Or(image.setType(k["datatype"], edfTypes), image.setShape(shape[0], shape[1])); err != nil {
		return err
	}
	image.count = int(shape[2])
	return nil
}

// edfCompressions are named without the word "Compression", which may follow.
var edfCompressions = map[string]func(io.Reader) (io.Reader, error){
	"gzip": gunzipOne, "gz": gunzipOne, "z": inflate, "zlib": inflate, "bz": bunzip, "bz2": bunzip, "bzip2": bunzip,
}

// gunzipOne stops at the end of a member, since it would take padding for a bad header.
func gunzipOne(stored io.Reader) (io.Reader, error) {
	stream, err := gzip.NewReader(stored)
	if err == nil {
		stream.Multistream(false)
	}
	return stream, err
}

func inflate(stored io.Reader) (io.Reader, error) { return zlib.NewReader(stored) }

//nolint:unparam // it has the type of the others
func bunzip(stored io.Reader) (io.Reader, error) { return bzip2.NewReader(stored), nil }

// compressedAt says that the pixels are in one of EDF's own compressions.
func (image *Image) compressedAt(start, size int64, compression string, bigEndian bool) error {
	open := edfCompressions[strings.TrimSuffix(strings.ToLower(compression), "compression")]
	if open == nil {
		return input.Limitation("it is an EDF file with the compression %.40q; gzip, zlib, bzip2 and none can be read", compression)
	}
	if image.count > 1 {
		return input.Limitation("it is an EDF file with a compressed block of three dimensions")
	}
	image.end = start + size
	image.decode = func(dst []byte, content io.ReaderAt) error {
		stream, err := open(io.NewSectionReader(content, start, size))
		if err != nil {
			return err
		}
		if _, err := io.ReadFull(stream, dst); err != nil {
			return err
		}
		if bigEndian {
			image.Swap(dst)
		}
		_, err = io.Copy(io.Discard, io.LimitReader(stream, maxHeader)) // on to the checksum
		return err
	}
	return nil
}
