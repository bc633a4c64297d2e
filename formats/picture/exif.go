package picture

import (
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/pixelbaton/baton/formats/internal/exifblock"
	"github.com/pixelbaton/baton/internal/ifd"
)

// allowedBy returns the picture with only the facts that the options let its file have.
func (p *Picture) allowedBy(options Options) *Picture {
	allowed := *p
	if !options.Location {
		allowed.Facts.Location = ""
	}
	return &allowed
}

// exifFields returns the main directory of EXIF 2.32, which is also a part of a TIFF file's.
func (p *Picture) exifFields(format Format) ifd.Directory {
	main, photo := exifblock.Fields(p.Facts.Other)
	gps := exifblock.Location(p.Facts.Location)
	copied := []ifd.Directory{maps.Clone(main), maps.Clone(photo), maps.Clone(gps)}
	if main[exifblock.TagPhoto] = ifd.Child(photo); gps != nil {
		main[exifblock.TagGPS] = ifd.Child(gps)
	}
	p.setLayout(main, photo, format)
	p.setFacts(main, photo)
	for format == JPEG && len(main.Encode()) > mostEXIFBytes {
		dropLongest(copied, []ifd.Directory{main, photo, gps})
	}
	return main
}

// dropLongest removes the longest of some fields, both from their lists and from the directories that have them.
func dropLongest(lists, directories []ifd.Directory) {
	var list, longest int
	var tag uint16
	for i, fields := range lists {
		for _, candidate := range slices.Sorted(maps.Keys(fields)) {
			if size := fields[candidate].Size(); size > longest {
				list, tag, longest = i, candidate, size
			}
		}
	}
	delete(lists[list], tag)
	delete(directories[list], tag)
}

func (p *Picture) setLayout(main, photo ifd.Directory, format Format) {
	const sRGB, uncalibrated = 1, 0xffff
	const colourSpace = 40961
	maps.Copy(main, ifd.Directory{
		274: ifd.Shorts(1),      // upright
		282: ifd.Rationals(300), // pixels a unit, across
		283: ifd.Rationals(300), // and down
		296: ifd.Shorts(2),      // the unit is an inch
		305: ifd.Text("Baton"),  // Software
	})
	maps.Copy(photo, ifd.Directory{
		36864:       ifd.Blob([]byte("0232")), // ExifVersion
		40960:       ifd.Blob([]byte("0100")), // FlashpixVersion
		colourSpace: ifd.Shorts(sRGB),
	})
	if format != TIFF {
		main[531] = ifd.Shorts(1)                   // colour samples are centred
		photo[37121] = ifd.Blob([]byte{1, 2, 3, 0}) // Y, Cb, Cr, which the standard asks of any compressed picture
		photo[40962], photo[40963] = ifd.Long(p.width()), ifd.Long(p.height())
	}
	if p.Linear || p.P3 || !p.isPhoto() {
		photo[colourSpace] = ifd.Shorts(uncalibrated)
	}
}

func (p *Picture) setFacts(main, photo ifd.Directory) {
	facts := p.Facts
	setText(main, exifblock.TagMake, facts.Make)
	setText(main, exifblock.TagModel, facts.Model)
	setText(main, exifblock.TagArtist, facts.Artist)
	setText(main, exifblock.TagCopyright, facts.Copyright)
	setText(photo, exifblock.TagLens, facts.Lens)
	if !facts.Taken.IsZero() {
		taken := ifd.Text(facts.Taken.Format(exifblock.TimeLayout))
		if photo[exifblock.TagTaken] = taken; main[exifblock.TagChanged].Size() == 0 {
			main[exifblock.TagChanged] = taken
		}
	}
	setNumber(photo, exifblock.TagExposureTime, facts.ExposureTime)
	setNumber(photo, exifblock.TagFNumber, facts.FNumber)
	setNumber(photo, exifblock.TagFocalLength, facts.FocalLength)
	if facts.ISO >= 1 {
		photo[exifblock.TagISO] = ifd.Shorts(int(min(math.Round(facts.ISO), math.MaxUint16)))
	}
}

func setText(fields ifd.Directory, tag uint16, text string) {
	const longest = 4096 // these fields must all fit in one JPEG segment
	end := min(len(text), longest)
	for end < len(text) && end > longest-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	if text != "" {
		fields[tag] = ifd.Text(text[:end])
	}
}

func setNumber(fields ifd.Directory, tag uint16, value float64) {
	if value > 0 && value < math.MaxInt32 {
		fields[tag] = ifd.Rationals(value)
	}
}
