package frames

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/modules/detector"
)

// profileDoubts notices settings that give profiles, though perhaps not those that the user meant.
type profileDoubts struct {
	treatment *treatment // of the latest frame
	texts     census

	// maps are the darks and flats that are whole files.
	maps []mapFile

	// made says that a frame has had a profile, and filled that a bin of one has had an intensity.
	made, filled bool
}

type mapFile struct {
	role string
	info os.FileInfo
}

func (d *profileDoubts) add(r *Record) {
	if r.treatment != d.treatment {
		d.treatment = r.treatment
		d.readSettings(r.Settings)
	}
	for _, m := range d.maps {
		if filepath.Base(r.Origin.File) != m.info.Name() {
			continue
		}
		if info, err := os.Stat(r.Origin.File); err == nil && os.SameFile(info, m.info) {
			d.texts.add(fmt.Sprintf("%s is the %s, and is read as frames too: to keep it out of a mean, name the inputs without it", r.Origin.File, m.role), 1)
		}
	}
	if d.filled {
		return
	}
	if p, ok := baton.Value[detector.RadialProfile](r.Result); ok {
		d.made = true
		for bin := 0; bin < p.Len() && !d.filled; bin++ {
			d.filled = !math.IsNaN(p.At(bin).Intensity)
		}
	}
}

func (d *profileDoubts) readSettings(settings baton.Settings) {
	d.maps = nil
	for _, c := range correctionsOf(settings.Graph) {
		d.watch("dark", c.Dark)
		d.watch("flat", c.Flat)
	}
	for _, p := range profilesOf(settings.Graph) {
		if p.Transmission > 1 {
			d.texts.add(fmt.Sprintf("the transmission is %g, and is taken for a share, in which 1 is the whole beam", p.Transmission), 1)
		}
		b := p.Background
		if b == nil {
			continue
		}
		if b.Unit == "" {
			d.texts.add(fmt.Sprintf("the background %s names no unit, so its axis, from %.4g to %.4g, is taken to be the profile's, %s: a last comment such as # q_nm^-1 I sigma gives it one",
				b.Name, b.X[0], b.X[len(b.X)-1], axisNames[cmp.Or(p.Unit, detector.UnitQ)]), 1)
		}
		if b.Error == nil && !slices.Contains([]string{"", detector.ErrorsNone}, p.Errors) {
			d.texts.add(fmt.Sprintf("the background %s has no errors, so the profile's leave out its noise", b.Name), 1)
		}
	}
}

var axisNames = map[string]string{
	detector.UnitQ: "q in Å⁻¹", detector.UnitQNm: "q in nm⁻¹", detector.UnitTwoTheta: "2θ in degrees", detector.UnitD: "d in Å", detector.UnitR: "r in mm",
}

// watch passes over a map such as FILE:/path, whose file may well hold the frames too.
func (d *profileDoubts) watch(role string, m *pixelmap.Map) {
	if m == nil {
		return
	}
	if info, err := os.Stat(m.Name()); err == nil {
		d.maps = append(d.maps, mapFile{role, info})
	}
}

func (d *profileDoubts) warnings() []string {
	warnings := slices.Clone(d.texts.texts)
	if d.made && !d.filled {
		warnings = append(warnings, "every bin of every profile is empty: check the range and its unit, the azimuth, the mask and the flat")
	}
	return warnings
}
