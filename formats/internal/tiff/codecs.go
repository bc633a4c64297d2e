package tiff

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/tiff/lzw"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// The compressions that can be read.
const (
	uncompressed = 1
	lzwCoded     = 5
	jpegCoded    = 7
	deflated     = 8
	packBits     = 32773
	deflatedOld  = 32946
	zstdCoded    = 50000
)

// greatestRatio bounds how many bytes one stored byte can stand for.
var greatestRatio = map[uint64]uint64{
	uncompressed: 1, packBits: 64, deflated: 1032, deflatedOld: 1032,
	jpegCoded: 3 * 64 * 8,    // a bit for 8×8 pixels
	lzwCoded:  4096 * 8 / 12, // the longest string for a code
	zstdCoded: 1 << 17 / 4,   // a block of one value
}

// Codecs are the compressions that a reader takes.
type Codecs struct {
	codes []uint64
	names string
}

// The compressions of detectors' frames, and of any picture.
var (
	FrameCodecs   = Codecs{[]uint64{uncompressed, lzwCoded, deflated, packBits, deflatedOld}, "deflate, LZW, PackBits and none"}
	PictureCodecs = Codecs{slices.Concat(FrameCodecs.codes, []uint64{jpegCoded, zstdCoded}), "JPEG, zstd, " + FrameCodecs.names}
)

// compressionNames names those that may be refused.
var compressionNames = map[uint64]string{
	2: "CCITT", 3: "CCITT fax", 4: "CCITT fax", 6: "JPEG", 7: "JPEG", 33003: "JPEG 2000", 33005: "JPEG 2000", 34712: "JPEG 2000",
	34887: "LERC", 34892: "JPEG", 34925: "LZMA", 34926: "zstd", 50000: "zstd", 50001: "WebP", 50002: "JPEG XL", 52546: "JPEG XL",
	65000: "EER", 65001: "EER", 65002: "EER",
}

func (c Codecs) check(compression uint64) error {
	if slices.Contains(c.codes, compression) {
		return nil
	}
	return input.Limitation("it is a TIFF file with compression %d (%s); %s can be read",
		compression, cmp.Or(compressionNames[compression], "unknown"), c.names)
}

// An unpacker keeps the decoders' memory from block to block.
type unpacker struct {
	stored *bufio.Reader
	zlib   io.ReadCloser
	zstd   *zstd.Decoder
}

var unpackers = sync.Pool{New: func() any { return &unpacker{stored: bufio.NewReaderSize(nil, 1<<16)} }}

// unpack decodes the first rows of a compressed block.
func (l *Layout) unpack(rows []byte, content io.ReaderAt, block int) error {
	if err := l.checkWritten(block); err != nil {
		return err
	}
	stored := io.NewSectionReader(content, int64(l.offsets[block]), int64(l.sizes[block]))
	if l.compression == jpegCoded {
		return l.unpackJPEG(rows, stored)
	}
	u := unpackers.Get().(*unpacker)
	defer unpackers.Put(u)
	u.stored.Reset(stored)
	defer u.stored.Reset(nil)
	var err error
	switch l.compression {
	case packBits:
		err = unpackBits(rows, u.stored)
	case lzwCoded:
		_, err = io.ReadFull(lzw.NewReader(u.stored, lzw.MSB, 8), rows)
	case zstdCoded:
		err = u.unpackZstd(rows, l.blockHeight*l.pitch())
	default:
		err = u.inflate(rows, l.blockHeight*l.pitch())
	}
	if err == nil {
		l.restore(rows)
	}
	return err
}

func (u *unpacker) inflate(dst []byte, blockBytes int) error {
	if u.zlib == nil {
		fresh, err := zlib.NewReader(u.stored)
		if err != nil {
			return err
		}
		u.zlib = fresh
	} else if err := u.zlib.(zlib.Resetter).Reset(u.stored, nil); err != nil {
		return err
	}
	return readToChecksum(dst, u.zlib, blockBytes)
}

func (u *unpacker) unpackZstd(dst []byte, blockBytes int) error {
	if u.zstd == nil { // with no concurrency it starts no goroutine, and needs no Close
		u.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<27)) // the options are valid
	}
	if err := u.zstd.Reset(u.stored); err != nil {
		return err
	}
	return readToChecksum(dst, u.zstd, blockBytes)
}

// readToChecksum fills dst, and reads on through any rows outside the page.
func readToChecksum(dst []byte, stream io.Reader, blockBytes int) error {
	if _, err := io.ReadFull(stream, dst); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, io.LimitReader(stream, int64(blockBytes)))
	return err
}

// unpackBits reads runs, each led by a signed byte n: n+1 literal bytes, or one byte 1-n times.
func unpackBits(dst []byte, src *bufio.Reader) error {
	for len(dst) > 0 {
		lead, err := src.ReadByte()
		if err != nil {
			return err
		}
		n := int(int8(lead))
		if n == -128 {
			continue
		}
		length := max(n, -n) + 1
		if length > len(dst) {
			return errors.New("a PackBits run is longer than its strip")
		}
		given := length
		if n < 0 {
			given = 1
		}
		if _, err := io.ReadFull(src, dst[:given]); err != nil {
			return err
		}
		for i := given; i < length; i++ {
			dst[i] = dst[0]
		}
		dst = dst[length:]
	}
	return nil
}
