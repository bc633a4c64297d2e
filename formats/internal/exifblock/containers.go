package exifblock

import (
	"encoding/binary"
	"io"
	"iter"
	"math"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/tiff"
)

// mostParts bounds the boxes, blocks or segments that are looked at in one list.
const mostParts = 256

var big = binary.BigEndian

// A source is the directories that may hold a group of fields. The first that has a field gives it.
type source []*tiff.Directory

// sources are those of a file. TIFF/EP puts the fields of photo in main, so both are searched for either.
type sources struct{ main, photo, gps source }

// find knows a file by its first bytes.
func find(file io.ReaderAt) (s sources) {
	const rafPreviewAt, rw2Preview = 84, 46
	switch head := string(read(file, 0, 16)); {
	case head == "":
	case head == "FUJIFILMCCD-RAW ":
		if at := read(file, rafPreviewAt, 4); at != nil {
			s.addJPEG(from(file, int64(big.Uint32(at))))
		}
	case head[4:12] == "ftypcrx ":
		s.addCR3(file)
	case strings.HasPrefix(head, "\x00MRM"):
		s.addMRW(file)
	case strings.HasPrefix(head, "IIU\x00"):
		// Panasonic's own directories have only some of the fields, and its preview has them all.
		if s.addTIFF(file); len(s.main) > 0 && s.main[0].Count(rw2Preview) > 0 {
			s.addJPEG(from(file, s.main[0].Offset(rw2Preview)))
		}
	default:
		s.addTIFF(file)
	}
	return s
}

func (s *sources) addTIFF(file io.ReaderAt) {
	for _, main := range source(nil).with(file, 0) {
		s.main = append(s.main, main)
		if at := int64(main.Number(TagPhoto, 0)); at > 0 {
			s.photo = s.photo.with(file, at)
		}
		if at := int64(main.Number(TagGPS, 0)); at > 0 {
			s.gps = s.gps.with(file, at)
		}
	}
}

// with adds the directory at an offset, or for 0 the first. It takes any magic number, as ORF and RW2 have their own.
func (s source) with(file io.ReaderAt, at int64) source {
	head := read(file, 0, 16)
	if head == nil || string(head[:2]) != "II" && string(head[:2]) != "MM" {
		return s
	}
	directory := tiff.ReadDirectory(file, head, at)
	directory.Err = nil // the link to the next one is not needed
	return append(s, directory)
}

func (s *sources) addJPEG(file io.ReaderAt) {
	const markerEXIF, markerScan, name = 0xe1, 0xda, "Exif\x00\x00"
	at := int64(2)
	for range mostParts {
		head := read(file, at, 4+len(name))
		switch {
		case head == nil || head[0] != 0xff || head[1] == markerScan:
			return
		case head[1] == markerEXIF && string(head[4:]) == name:
			s.addTIFF(from(file, at+int64(len(head))))
			return
		}
		at += 2 + int64(big.Uint16(head[2:]))
	}
}

// addMRW finds Minolta's block of TIFF.
func (s *sources) addMRW(file io.ReaderAt) {
	at := int64(8)
	for range mostParts {
		head := read(file, at, 8)
		if at += 8; head == nil {
			return
		} else if string(head[:4]) == "\x00TTW" {
			s.addTIFF(from(file, at))
			return
		}
		at += int64(big.Uint32(head[4:]))
	}
}

// addCR3 finds Canon's boxes, each of which is a TIFF file of one directory.
func (s *sources) addCR3(file io.ReaderAt) {
	const canon = "\x85\xc0\xb6\x87\x82\x0f\x11\xe0\x81\x11\xf4\xce\x46\x2b\x6a\x48"
	for name, box := range boxes(boxNamed(boxNamed(from(file, 0), "moov", ""), "uuid", canon)) {
		switch name {
		case "CMT1":
			s.main = source(nil).with(box, 0)
		case "CMT2":
			s.photo = source(nil).with(box, 0)
		case "CMT4":
			s.gps = source(nil).with(box, 0)
		}
	}
}

// boxNamed returns what follows the prefix in the first box that has the name and the prefix, or nothing.
func boxNamed(parent *io.SectionReader, name, prefix string) *io.SectionReader {
	for found, box := range boxes(parent) {
		if found == name && string(read(box, 0, len(prefix))) == prefix {
			return io.NewSectionReader(box, int64(len(prefix)), box.Size()-int64(len(prefix)))
		}
	}
	return io.NewSectionReader(parent, 0, 0)
}

// boxes gives the names and contents of the boxes of ISO/IEC 14496-12.
func boxes(parent *io.SectionReader) iter.Seq2[string, *io.SectionReader] {
	return func(yield func(string, *io.SectionReader) bool) {
		var at int64
		for range mostParts {
			head := read(parent, at, 16)
			if head == nil {
				return
			}
			size, headBytes := int64(big.Uint32(head)), int64(8)
			if size == 1 {
				size, headBytes = int64(big.Uint64(head[8:])), 16
			}
			if size < headBytes || size > parent.Size()-at || !yield(string(head[4:8]), io.NewSectionReader(parent, at+headBytes, size-headBytes)) {
				return
			}
			at += size
		}
	}
}

// from returns the rest of a file.
func from(file io.ReaderAt, at int64) *io.SectionReader {
	const longest = math.MaxInt64 / 4
	return io.NewSectionReader(file, min(max(at, 0), longest), longest)
}

// read returns nil if the bytes are not all there.
func read(file io.ReaderAt, at int64, size int) []byte {
	data := make([]byte, size)
	if input.ReadAt(file, data, at) != nil {
		return nil
	}
	return data
}
