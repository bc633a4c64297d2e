package frames

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/formats/dials"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

// A beam that is farPixels off, or a distance that is farShare off, draws a warning.
const farPixels, farShare = 1, 0.005

// A geometryFit refines the geometry of the first indexed frame, by all frames that had the detector there.
type geometryFit struct {
	overrides detector.Geometry
	fit       crystal.GeometryFit
	given     *geometry.Setup

	// latest is the last origin, and moved says that its detector stood elsewhere.
	latest  Origin
	moved   bool
	leftOut int
}

func (g *geometryFit) add(origin *Origin, lattices []crystal.Lattice) {
	if g.latest.File = origin.File; *origin != g.latest {
		setup := origin.place()
		if g.given == nil {
			g.given, g.overrides = setup, origin.Overrides
		}
		g.latest, g.moved = *origin, setup == nil || !slices.EqualFunc(setup.Panels, g.given.Panels, standsWith)
		if !g.moved && setup.Beam.Wavelength != g.given.Beam.Wavelength {
			g.given.Beam.Nominal = setup.Beam.Wavelength // so that the file does not give all frames one
		}
	}
	if g.moved {
		g.leftOut++
	} else {
		g.fit.Add(lattices)
	}
}

// standsWith allows for the jitter of a motor's encoder.
func standsWith(a, b geometry.FlatPanel) bool {
	return a.Origin.Plus(-1, b.Origin).Length() < a.Fast.Length()/4
}

// refined returns nil if there is no fit.
func (g *geometryFit) refined() *geometry.Setup {
	if g.given == nil {
		return nil
	}
	refined := g.fit.Refined(g.given)
	if file := g.overrides.Setup; refined != nil && file != nil {
		if refined.Storage = file.Storage; g.overrides.Wavelength != 0 {
			refined.Storage.Photons = ""
		}
	}
	return refined
}

func (g *geometryFit) facts() []report.Fact {
	refined := g.refined()
	if refined == nil {
		return nil
	}
	was, best := frame.GeometryOf(g.given), frame.GeometryOf(refined)
	return []report.Fact{
		{Name: "beam", Value: fmt.Sprintf("%.2f,%.2f fits best; %.2f,%.2f was used", best.BeamX, best.BeamY, was.BeamX, was.BeamY)},
		{Name: "distance", Value: fmt.Sprintf("%.2f mm fits best; %.2f mm was used", 1e3*best.Distance, 1e3*was.Distance)},
	}
}

// warnings are told whether few hits were indexed.
func (g *geometryFit) warnings(few bool) (warnings []string) {
	if g.leftOut > 0 {
		warnings = append(warnings, fmt.Sprintf("the detector moved, so the beam and distance are those of its first place, and leave out %s",
			spell.Count(g.leftOut, "indexed frame")))
	}
	if refined := g.refined(); refined != nil && few {
		warnings = append(warnings, "with so few hits indexed, the beam and distance that fit best may be those of wrong lattices")
	} else if refined != nil {
		was, best := frame.GeometryOf(g.given), frame.GeometryOf(refined)
		beam, distance := math.Hypot(best.BeamX-was.BeamX, best.BeamY-was.BeamY), math.Abs(best.Distance/was.Distance-1)
		if beam > farPixels || distance > farShare {
			warnings = append(warnings, fmt.Sprintf("the beam is %.1f pixels and the distance %.1f%% from the best fit: "+
				"write that with --refined-geometry, and run again with it as --geometry", beam, 100*distance))
		}
	}
	return warnings
}

// A geometryFile writes the refined geometry when it is closed.
type geometryFile struct {
	path    string
	tally   *tally
	notify  func(string)
	started bool
}

func (f *geometryFile) add(*Record) error {
	f.started = true
	return nil
}

func (f *geometryFile) Close() error {
	if !f.started {
		return nil
	}
	f.tally.mutex.Lock()
	setup := f.tally.index.fit.refined()
	f.tally.mutex.Unlock()
	if setup == nil {
		f.notify(f.path + " is not written, since no frame was indexed")
		return nil
	}
	text, err := f.format(setup)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	} else if err := outfile.WriteWhole(f.path, text); err != nil {
		return err
	}
	f.tally.wrote("geometry", f.path)
	return nil
}

func (f *geometryFile) format(setup *geometry.Setup) ([]byte, error) {
	if !strings.EqualFold(filepath.Ext(f.path), ".geom") {
		if setup.Storage.Modules > 1 || setup.Storage.Photons != "" {
			f.notify(f.path + " cannot say how the data hold their modules or wavelengths, as a .geom file can")
		}
		return dials.FormatExperiment(setup)
	}
	const heading = "; The place of the detector. For CrystFEL, check the gain and where the frames lie, and add any masks.\nadu_per_photon = 1\n"
	return []byte(heading + crystfel.FormatGeometry(setup)), nil
}
