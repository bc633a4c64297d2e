package imagefile

import (
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/md5lanes"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// A section is the pixels of a CBF file as they are stored. Its digest is nil if it has no MD5.
type section struct {
	start, size int64
	digest      *[md5.Size]byte
	byteOffsets bool
}

func digestOf(text string) *[md5.Size]byte {
	if digest, err := base64.StdEncoding.DecodeString(text); err == nil && len(digest) == md5.Size {
		return (*[md5.Size]byte)(digest)
	}
	return nil
}

// PackedSize returns the size of the byte offsets that [File.ReadPacked] gives, or 0 if the image has
// none, is no larger when plain, or has dummies to be marked.
func (image *Image) PackedSize() int64 {
	_, _, _, marks := image.dummies()
	if s := image.section; s.byteOffsets && s.size < int64(image.Size()) && !marks {
		return s.size
	}
	return 0
}

// SharesChecksum reports whether the image costs less if others are read at the same time.
func (image *Image) SharesChecksum() bool {
	return image.section.digest != nil && md5lanes.Shares(image.section.size)
}

// readSection has read fill stored, and checks that.
func (image *Image) readSection(stored []byte, content io.ReaderAt, read func(io.Reader) error) error {
	s := &image.section
	if image.tailUnseen {
		if _, err := cbfTail(content, image.end); err != nil {
			return err
		}
	}
	if err := read(io.NewSectionReader(content, s.start, s.size)); err != nil {
		return err
	}
	if s.digest != nil && md5lanes.Sum(stored) != *s.digest {
		return errors.New("its pixels fail their MD5 checksum")
	}
	return nil
}

// readByteOffsets fills stored, and returns the index of its pixels.
func (image *Image) readByteOffsets(stored []byte, content io.ReaderAt) (index preprocess.Index, err error) {
	index.Reset(1, image.Width*image.Height, image.Bytes)
	arrival := preprocess.ArriveAsOffsets(stored, index.Pixels)
	err = image.readSection(stored, content, func(from io.Reader) error {
		return input.InPieces(len(stored), func(piece []byte, _ int) error {
			_, err := io.ReadFull(from, piece)
			return err
		}, arrival.Add)
	})
	if err == nil {
		err = index.SetByteOffsets(0, 0, &arrival)
	}
	return index, err
}

func (image *Image) decodeSection(dst []byte, content io.ReaderAt) error {
	if !image.section.byteOffsets {
		return image.readSection(dst, content, func(from io.Reader) error {
			_, err := io.ReadFull(from, dst)
			return err
		})
	}
	stored := input.Borrow(int(image.section.size))
	defer input.Recycle(stored)
	index, err := image.readByteOffsets(*stored, content)
	if err == nil {
		index.Unpack(dst, 0, *stored)
	}
	return err
}
