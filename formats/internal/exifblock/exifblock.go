// Package exifblock finds the EXIF fields in a raw file, and takes those that hold true of its developed picture.
// Nothing here fails: a field that is damaged is left out.
package exifblock

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/internal/ifd"
)

// Complete adds a file's fields to the facts that LibRaw gave. The file's artist and time replace
// those, since LibRaw cuts the one short, and takes whichever date comes last for the other.
func Complete(facts exif.Facts, file io.ReaderAt) exif.Facts {
	found := find(file)
	all := found.all()
	facts.Make, facts.Model = cmp.Or(facts.Make, all.text(TagMake)), cmp.Or(facts.Model, all.text(TagModel))
	facts.Lens = cmp.Or(facts.Lens, all.text(TagLens))
	facts.Artist, facts.Copyright = cmp.Or(all.text(TagArtist), facts.Artist), all.text(TagCopyright)
	if taken, err := time.Parse(TimeLayout, all.text(TagTaken)); err == nil {
		facts.Taken = taken
	}
	facts.ISO, facts.ExposureTime = cmp.Or(facts.ISO, all.number(TagISO)), cmp.Or(facts.ExposureTime, all.number(TagExposureTime))
	facts.FNumber, facts.FocalLength = cmp.Or(facts.FNumber, all.number(TagFNumber)), cmp.Or(facts.FocalLength, all.number(TagFocalLength))

	main, photo := all.fields(mainForms), all.fields(photoForms)
	if all.text(TagChanged) == facts.Taken.Format(TimeLayout) {
		delete(main, TagChanged) // so that it follows a change to Taken
	}
	facts.Other, facts.Location = blockOf(main, TagPhoto, photo), blockOf(ifd.Directory{}, TagGPS, found.gps.fields(gpsForms))
	return facts
}

func (s sources) all() source { return slices.Concat(s.photo, s.main) }

func blockOf(main ifd.Directory, tag uint16, child ifd.Directory) exif.Block {
	if len(child) > 0 {
		main[tag] = ifd.Child(child)
	}
	if len(main) == 0 {
		return ""
	}
	return exif.Block(main.Encode())
}

// Fields returns what [Complete] would take of a block, by directory. That is never a location.
func Fields(block exif.Block) (main, photo ifd.Directory) {
	all := find(strings.NewReader(string(block))).all()
	return all.fields(mainForms), all.fields(photoForms)
}

// Location returns a block's directory of GPS fields, or nil.
func Location(block exif.Block) ifd.Directory {
	const tagVersion = 0
	gps := find(strings.NewReader(string(block))).gps.fields(gpsForms)
	if len(gps) == 0 {
		return nil
	}
	gps[tagVersion] = ifd.Bytes(2, 3, 0, 0)
	return gps
}
