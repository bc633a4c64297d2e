package series_test

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/internal/testkit/preprocesstest"
)

const cbfSide = 400 // enough for checksums to be shared

func cbf(categories string, stored []byte) []byte {
	sum := md5.Sum(stored)
	return fmt.Appendf(nil, "###CBF\ndata_x\n%s\n_array_data.data\n;\n--CIF-BINARY-FORMAT-SECTION--\nContent-Type: conversions=\"x-CBF_BYTE_OFFSET\"\n"+
		"X-Binary-Size: %d\nContent-MD5: %s\nX-Binary-Size-Fastest-Dimension: %d\nX-Binary-Size-Second-Dimension: %[4]d\n\n\x0C\x1A\x04\xD5%s",
		categories, len(stored), base64.StdEncoding.EncodeToString(sum[:]), cbfSide, stored)
}

func TestCBFIsTheSameWhereverItIsDecoded(t *testing.T) {
	t.Chdir(t.TempDir())
	repeated := func(values ...int64) []int64 { return slices.Repeat(values, cbfSide*cbfSide/len(values)) }
	usual, wild := repeated(3, 0, -1, -2, 7, 1_000_000, 9, 9), repeated(0, 1<<20)
	stored := preprocesstest.ByteOffsets(usual)
	flipped := cbf("", stored)
	flipped[len(flipped)-1] = 0x80 // which also cuts the last pixel short
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if _, err := zipper.Write(cbf("", stored)); err != nil || zipper.Close() != nil {
		t.Fatal("cannot compress: ", err)
	}
	badTrailer := slices.Clone(zipped.Bytes())
	badTrailer[len(badTrailer)-5]++

	for _, c := range []struct {
		name    string
		content []byte
		packed  bool
		want    []int64
		cause   string
	}{
		{"usual.cbf", cbf("", stored), true, usual, ""},
		{"zipped.cbf.gz", zipped.Bytes(), true, usual, ""},
		{"larger.cbf", cbf("", preprocesstest.ByteOffsets(wild)), false, wild, ""},
		{"gaps.cbf", cbf("_array_intensities.undefined_value -1", stored), true, usual, ""},
		{"dummy.cbf", cbf("_array_intensities.undefined_value 7", stored), false, repeated(3, 0, -1, -2, -1<<31, 1_000_000, 9, 9), ""},
		{"flipped.cbf", flipped, true, nil, "MD5"},
		{"short.cbf", cbf("", stored[:len(stored)-1]), true, nil, "ends after 159999 of 160000"},
		{"trailer.cbf.gz", badTrailer, true, nil, "checksum"},
	} {
		write(t, c.name, c.content)
		for _, onDevice := range []bool{false, true} {
			batch := next(t, open(t, series.Options{DecodeOnDevice: onDevice}, c.name))
			if packed := batch.Image.Packed < 4*cbfSide*cbfSide; packed != (onDevice && c.packed) {
				t.Errorf("%s, on the device %t: the buffer has %d bytes", c.name, onDevice, batch.Image.Packed)
			}
			if got := filetest.Unpack(batch)[0]; c.cause != "" {
				filetest.Mentions(t, got.Err, "damaged", c.name, c.cause)
			} else if got.Err != nil || !bytes.Equal(got.Pixels, preprocesstest.Type{Bytes: 4, Signed: true}.Store(c.want)) {
				t.Errorf("%s, on the device %t: other pixels, with %v", c.name, onDevice, got.Err)
			}
		}
	}

	// Only the size tells this file from the one that was announced.
	source := open(t, series.Options{DecodeOnDevice: true, Follow: 1}, "usual.cbf")
	batch := next(t, source)
	write(t, "usual.cbf", cbf("", preprocesstest.ByteOffsets(repeated(1))))
	filetest.Mentions(t, filetest.Unpack(batch)[0].Err, "overwritten")
}
