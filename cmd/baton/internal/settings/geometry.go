package settings

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/pipefile"
)

// A value beyond these was meant in another unit.
const (
	Farthest, WidestPixel = 50, 0.02 // metres
	ShortestWavelength    = 1e-3     // ångström
)

// Edge stands for a beam centre of 0, which to the modules is unknown.
const Edge = math.SmallestNonzeroFloat32

// geometryKeys are those that the common geometry has beside the overrides.
type geometryKeys struct {
	File   string `toml:"file" help:"A pyFAI .poni, CrystFEL .geom or DIALS .expt under the root, of at most 8 MiB. It replaces poni and setup, and the numbers here still override it. Masks that it names are not applied."`
	Digest string `toml:"digest" help:"Identifies poni and setup. A patch that repeats it keeps the file in use, and any other reads the file that it names anew."`
}

// commonGeometry is the set's own. A pipeline file gives none, and then it is the one that its nodes agree on.
func (s Set) commonGeometry() detector.Geometry {
	var agreed []detector.Geometry
	for i := range s.Graph {
		for _, f := range fieldsOf[detector.Geometry](s.module(i)) {
			if own, _ := f.get(s.module(i)); len(f) == 1 {
				agreed = append(agreed, own)
			}
		}
	}
	if agreed = slices.CompactFunc(agreed, sameGeometry); len(agreed) == 1 {
		return cmp.Or(s.Geometry, agreed[0])
	}
	return s.Geometry
}

func sameGeometry(a, b detector.Geometry) bool { return reflect.DeepEqual(a, b) }

// follows reports whether a module has no geometry of its own in a field.
func follows(module modules.Module, f field[detector.Geometry], common detector.Geometry) bool {
	own, has := f.get(module)
	_, sweeps := module.(crystal.Sweep) // whose index needs none
	return !has || sameGeometry(own, common) || sweeps && len(f) > 1 && own == detector.Geometry{}
}

func (s Set) geometryTable() table {
	common := s.commonGeometry()
	t := overridesTable(common)
	t["file"], t["digest"] = textOrNil(s.GeometryFrom), nil
	if common.Poni != (poni.Calibration{}) || common.Setup != nil {
		t["digest"] = digestOf(tableOf(detector.Geometry{Poni: common.Poni, Setup: common.Setup}))
	}
	return t
}

// overridesTable has null for what is left to the input. It leaves out a setup's panels, which may be hundreds.
func overridesTable(g detector.Geometry) table {
	t := tableOf(g)
	for key, value := range t {
		switch {
		case value == 0.0, key == "poni" && g.Poni == poni.Calibration{}:
			t[key] = nil
		case value == Edge:
			t[key] = 0.0
		}
	}
	if setup, ok := t["setup"].(table); ok {
		delete(setup, "panels")
	}
	return t
}

// patchGeometry changes what a patch changes of the common geometry in every other too.
func (s *Set) patchGeometry(value any, root string) error {
	common, shown := s.commonGeometry(), s.geometryTable()
	patch, err := patchOf(value, shown)
	if err != nil {
		return err
	}
	changes := changesOf(patch, shown)
	keys, err := pipefile.Patch(geometryKeys{}, "geometry", take(changes, "file", "digest"))
	if err != nil {
		return err
	}
	file, named := patch["file"]
	replaces := named && (!same(file, shown["file"]) || file != nil && !repeatsDigest(patch, shown))
	if !replaces && len(changes) == 0 {
		return nil
	}
	var filed detector.Geometry
	if replaces {
		if s.GeometryFrom, _ = file.(string); s.GeometryFrom != "" {
			if filed, err = readGeometryUnder(root, s.GeometryFrom); err != nil {
				return under("file", hintAtDigest(err, keys.File == ""))
			}
		}
	}
	change := func(g detector.Geometry) (detector.Geometry, error) {
		if replaces {
			g.Poni, g.Setup = filed.Poni, filed.Setup
		}
		return override(g, changes, "file", "digest")
	}
	if s.Geometry, err = change(common); err != nil {
		return err
	}
	if s.Geometry.Poni == (poni.Calibration{}) && s.Geometry.Setup == nil {
		s.GeometryFrom = ""
	}
	return s.changeGeometries(common, change)
}

// changeGeometries gives the set's geometry to the modules that had the old one, and changes those of the others.
func (s *Set) changeGeometries(old detector.Geometry, change func(detector.Geometry) (detector.Geometry, error)) (err error) {
	for i := range s.Graph {
		for _, f := range fieldsOf[detector.Geometry](s.module(i)) {
			own, has := f.get(s.module(i))
			if !has {
				continue
			}
			if follows(s.module(i), f, old) {
				own = s.Geometry
			} else if own, err = change(own); err != nil {
				return err
			}
			s.setModule(i, f.set(s.module(i), own))
		}
	}
	return nil
}

// patchOwnGeometries applies what the changes of a module say of geometries, and takes that out of them.
func patchOwnGeometries(module modules.Module, changes table, common detector.Geometry) (modules.Module, error) {
	for _, f := range fieldsOf[detector.Geometry](module) {
		holder, key := f.holder(changes)
		value, given := holder[key]
		own, has := f.get(module)
		if !given || !has {
			continue
		}
		if delete(holder, key); value == nil || follows(module, f, common) {
			own = common
		}
		shown := overridesTable(own)
		patch, err := patchOf(value, nil)
		if err == nil {
			own, err = override(own, changesOf(patch, shown))
		}
		if err != nil {
			return nil, under(f.path(), err)
		}
		module = f.set(module, own)
	}
	return module, nil
}

// override applies changes to a geometry, and refuses absurd values.
func override(g detector.Geometry, changes table, reserved ...string) (detector.Geometry, error) {
	g, err := pipefile.Patch(g, "geometry", changes, reserved...)
	if err != nil {
		return g, err
	}
	if changes["beam_x"] != nil {
		g.BeamX = cmp.Or(g.BeamX, Edge)
	}
	if changes["beam_y"] != nil {
		g.BeamY = cmp.Or(g.BeamY, Edge)
	}
	return g, cmp.Or(checkLengths(g, changes), checkSetup(g))
}

// checkLengths spares those that the changes do not name.
func checkLengths(g detector.Geometry, changes table) error {
	const nearest, narrowestPixel, longestWavelength, farthestBeam = 1e-4, 1e-8, 1000, 1e6
	calibration, _ := changes["poni"].(table)
	for _, length := range []struct {
		key, unit          string
		value, least, most float64
	}{
		{"wavelength", "ångström", g.Wavelength, ShortestWavelength, longestWavelength},
		{"distance", "metres", g.Distance, nearest, Farthest},
		{"pixel_x", "metres", g.PixelX, narrowestPixel, WidestPixel},
		{"pixel_y", "metres", g.PixelY, narrowestPixel, WidestPixel},
		{"beam_x", "pixels", g.BeamX, -farthestBeam, farthestBeam},
		{"beam_y", "pixels", g.BeamY, -farthestBeam, farthestBeam},
		{"poni.wavelength", "metres", g.Poni.Wavelength, ShortestWavelength * 1e-10, longestWavelength * 1e-10},
		{"poni.distance", "metres", g.Poni.Distance, nearest, Farthest},
		{"poni.pixel1", "metres", g.Poni.Pixel1, narrowestPixel, WidestPixel},
		{"poni.pixel2", "metres", g.Poni.Pixel2, narrowestPixel, WidestPixel},
	} {
		given := changes[length.key] != nil
		if key, inPoni := strings.CutPrefix(length.key, "poni."); inPoni { // where the document has 0 for what is unknown
			given = calibration[key] != nil && length.value != 0
		}
		if given && (length.value < length.least || length.value > length.most) {
			return refuse(length.key, "is %g, and must be from %g to %g, in %s, or null for the input's", length.value, length.least, length.most, length.unit)
		}
	}
	return nil
}

// checkSetup finds the faults that need no frame, for a run that has yet to see one.
func checkSetup(g detector.Geometry) error {
	switch panels := len(cmp.Or(g.Setup, &geometry.Setup{}).Panels); {
	case panels > geometry.MaxPanels:
		return refuse("setup.panels", "is a list of %d, and must have at most %d", panels, geometry.MaxPanels)
	case panels > 0 && (g.Poni.Distance != 0 || g.Rot1 != 0 || g.Rot2 != 0 || g.Rot3 != 0):
		return errors.New("the panels of a .geom, a .expt or a setup exclude poni, rot1, rot2 and rot3: give null for the one or the others")
	}
	return nil
}

// take moves some keys of a table to a new one.
func take(t table, keys ...string) table {
	taken := table{}
	for _, key := range keys {
		if value, given := t[key]; given {
			taken[key] = value
			delete(t, key)
		}
	}
	return taken
}
