package libraw

import (
	"cmp"
	"fmt"
	"strings"
)

type lens struct { // libraw_lensinfo_t, which is the same in all known releases
	exif       lensRange
	_          [132]byte
	name       [128]byte
	_          [256]byte
	equivalent uint16 // FocalLengthIn35mmFormat
	_          [9]byte
	nikonType  uint8
	dng        lensRange
	_          [8]byte
	noteName   [128]byte // makernotes.Lens
	_          [120]byte
	note       lensRange
}

// A lensRange holds a lens's shortest and longest focal length, and the widest aperture at each.
type lensRange struct{ focal, aperture [2]float32 }

// The bits of Nikon's type of lens.
const (
	nikonD   = 0x02
	nikonG   = 0x04
	nikonVR  = 0x08
	nikonE   = 0x40
	nikonAFP = 0x80
)

// describe returns the lens's name from the EXIF or else from the maker's note. Many files have
// only its range, which is then written as a name is: "18-55mm f/3.5-5.6G VR".
func (l *lens) describe() string {
	if name := cmp.Or(text(l.name[:]), text(l.noteName[:])); name != "" {
		return name
	}
	described := cmp.Or(l.exif.String(), l.dng.String(), l.note.String())
	if described == "" {
		return ""
	}
	switch {
	case l.nikonType&nikonE != 0:
		described += "E"
	case l.nikonType&nikonG != 0:
		described += "G"
	case l.nikonType&nikonD != 0:
		described += "D"
	}
	if l.nikonType&nikonVR != 0 {
		described += " VR"
	}
	if l.nikonType&nikonAFP != 0 {
		described = "AF-P " + described
	}
	return described
}

// String is empty unless the whole range is known.
func (r lensRange) String() string {
	focal, aperture := span(r.focal), span(r.aperture)
	if focal == "" || aperture == "" {
		return ""
	}
	return focal + "mm f/" + aperture
}

func span(ends [2]float32) string {
	var written [2]string
	for i, end := range ends {
		if !(end > 0.5 && end < 1e4) {
			return ""
		}
		written[i] = strings.TrimSuffix(fmt.Sprintf("%.1f", end), ".0")
	}
	if written[0] == written[1] {
		return written[0]
	}
	return written[0] + "-" + written[1]
}
