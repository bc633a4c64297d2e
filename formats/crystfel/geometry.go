// Package crystfel reads and writes CrystFEL's geometry files, unit cell files and streams.
// Users need it only to read or write one themselves.
package crystfel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// maxMiB is many times the size of a file of the most panels.
const maxMiB = 16

// A Geometry is what a .geom file says of the detector.
type Geometry struct {
	// Setup is turned half round the beam, so that fs = x and ss = y is a detector the usual way up in
	// NeXus's frame. It lacks the panels that are marked no_index.
	Setup *geometry.Setup

	// Unused names the keys that mark bad pixels, which a Setup cannot hold.
	Unused []string
}

// A Lookup returns the number at a place in the data, such as /LCLS/detector_1/EncoderValue.
type Lookup func(place string) (float64, error)

// ReadGeometry reads a .geom file. Its errors name the file. Lookup, which may be nil, gives the lengths
// that the file leaves to the data. The place of a wavelength or an energy goes to the setup's Storage.
func ReadGeometry(path string, lookup Lookup) (Geometry, error) {
	return input.ParseText(path, maxMiB, func(text string) (Geometry, error) { return parseGeometry(text, lookup) })
}

func parseGeometry(text string, lookup Lookup) (Geometry, error) {
	f, err := parseKeys(text)
	if err != nil {
		return Geometry{}, err
	}
	lookup = onceEach(lookup)
	top := &reader{keys: f.top, lookup: lookup}
	g := Geometry{Setup: &geometry.Setup{}, Unused: f.unused}
	top.readBeam(g.Setup)
	shift := geometry.Vector{X: top.length("detector_shift_x", 1), Y: top.length("detector_shift_y", 1)}
	if top.has("scanv_beamxy") {
		top.fail("scanv_beamxy", errors.New("a beam that moves with the scan is not supported"))
	}
	if top.err != nil {
		return Geometry{}, top.err
	}
	var panels []panel
	for _, name := range f.names {
		r := &reader{keys: f.panels[name], lookup: lookup}
		if !r.has("clen") && top.has("clen") { // which may follow the panels
			r.keys["clen"] = f.top["clen"]
		}
		if panels = append(panels, r.panel(shift)); r.err != nil {
			return Geometry{}, fmt.Errorf("panel %.40s: %w", name, r.err)
		}
	}
	return g, g.stack(panels)
}

// onceEach remembers the numbers found, since every panel asks for the camera length, and a lookup may
// open every input.
func onceEach(lookup Lookup) Lookup {
	if lookup == nil {
		return nil
	}
	found := map[string]float64{}
	return func(place string) (number float64, err error) {
		number, known := found[place]
		if !known {
			if number, err = lookup(place); err == nil {
				found[place] = number
			}
		}
		return number, err
	}
}

// A panel is placed in its plane of the data.
type panel struct {
	geometry.FlatPanel
	data    string
	plane   []int
	ignored bool
}

func (r *reader) panel(shift geometry.Vector) (p panel) {
	p.Column, p.Row = r.index("min_fs"), r.index("min_ss")
	p.Width, p.Height = r.index("max_fs")-p.Column+1, r.index("max_ss")-p.Row+1
	p.data, p.plane, p.ignored = r.keys["data"].text, r.plane(), r.flag("no_index")

	pixel := 1 / r.number("res")
	if pixel <= 0 {
		r.fail("res", errors.New("want the pixels in a metre"))
	}
	r.require("clen")
	corner := geometry.Vector{X: r.number("corner_x") * pixel, Y: r.number("corner_y") * pixel, Z: r.length("clen", 1e-3)}
	if r.has("coffset") {
		corner.Z += r.number("coffset")
	}
	p.Origin, p.Fast, p.Slow = turned(corner.Plus(1, shift)), turned(r.direction("fs").Scaled(pixel)), turned(r.direction("ss").Scaled(pixel))
	return p
}

// stack lays the planes one below the other.
func (g *Geometry) stack(panels []panel) error {
	if len(panels) == 0 {
		return errors.New("not a CrystFEL geometry: it has no line such as p0/min_fs = 0")
	}
	rows, extents := 0, make([]int, len(panels[0].plane))
	for _, p := range panels {
		if p.data != panels[0].data || len(p.plane) != len(extents) {
			return errors.New("its panels lie in different data sets, and only those of one array are supported")
		}
		rows = max(rows, p.Row+p.Height)
		for i, index := range p.plane {
			extents[i] = max(extents[i], index+1)
		}
	}
	planes := 1
	for _, extent := range extents {
		if planes *= extent; planes > geometry.MaxPanels {
			return fmt.Errorf("its panels lie in more than %d planes of the data", geometry.MaxPanels)
		}
	}
	if g.Setup.Storage.Frames = panels[0].data; planes > 1 {
		g.Setup.Storage.Modules, g.Setup.Rows = planes, planes*rows
	}
	for _, p := range slices.DeleteFunc(panels, func(p panel) bool { return p.ignored }) {
		plane := 0
		for i, index := range p.plane {
			plane = plane*extents[i] + index
		}
		p.Row += plane * rows
		g.Setup.Panels = append(g.Setup.Panels, p.FlatPanel)
	}
	return g.Setup.Check(frame.MaxPixels, cmp.Or(g.Setup.Rows, frame.MaxPixels))
}
