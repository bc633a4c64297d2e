package picture

import (
	"math"

	"github.com/pixelbaton/baton/internal/ifd"
)

// exifFields returns the main directory of EXIF 2.32, which is also a part of a TIFF file's.
func (p *Picture) exifFields(format Format) ifd.Directory {
	const sRGB, uncalibrated = 1, 0xffff
	const colourSpace = 40961
	facts := p.Facts
	photo := ifd.Directory{
		36864:       ifd.Blob([]byte("0232")), // ExifVersion
		40960:       ifd.Blob([]byte("0100")), // FlashpixVersion
		colourSpace: ifd.Shorts(sRGB),
	}
	main := ifd.Directory{
		274:   ifd.Shorts(1),      // upright
		282:   ifd.Rationals(300), // pixels a unit, across
		283:   ifd.Rationals(300), // and down
		296:   ifd.Shorts(2),      // the unit is an inch
		305:   ifd.Text("Baton"),  // Software
		34665: ifd.Child(photo),
	}
	if format != TIFF {
		main[531] = ifd.Shorts(1)                   // colour samples are centred
		photo[37121] = ifd.Blob([]byte{1, 2, 3, 0}) // Y, Cb, Cr, which the standard asks of any compressed picture
		photo[40962], photo[40963] = ifd.Long(p.width()), ifd.Long(p.height())
	}
	if p.Linear || !p.isPhoto() {
		photo[colourSpace] = ifd.Shorts(uncalibrated)
	}
	setText(main, 271, facts.Make)
	setText(main, 272, facts.Model)
	setText(main, 315, facts.Artist)
	setText(photo, 42036, facts.Lens)
	if !facts.Taken.IsZero() {
		setText(photo, 36867, facts.Taken.Format("2006:01:02 15:04:05"))
	}
	setNumber(photo, 33434, facts.ExposureTime)
	setNumber(photo, 33437, facts.FNumber)
	setNumber(photo, 37386, facts.FocalLength)
	if facts.ISO >= 1 {
		photo[34855] = ifd.Shorts(int(min(math.Round(facts.ISO), math.MaxUint16)))
	}
	return main
}

func setText(fields ifd.Directory, tag uint16, text string) {
	const longest = 1024 // all the fields must fit in one JPEG segment
	if text != "" {
		fields[tag] = ifd.Text(text[:min(len(text), longest)])
	}
}

func setNumber(fields ifd.Directory, tag uint16, value float64) {
	if value > 0 && value < math.MaxInt32 {
		fields[tag] = ifd.Rationals(value)
	}
}
