package nxmx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/geometry"
)

// A module is an NXdetector_module: a rectangle of the frame, and the chains that place it.
type module struct {
	// own is the panel before any chain applies.
	own geometry.FlatPanel

	origin, fast, slow chain

	// sense is -1 where the chain runs against the beam, as DECTRIS firmware has written it.
	sense float64

	// The chain leads to this position on the panel, in pixels.
	x, y float64
}

func (o *module) at(frame int) geometry.FlatPanel {
	panel := o.own
	panel.Origin, panel.Fast, panel.Slow = o.origin.move(panel.Origin, frame, o.sense), o.fast.turn(panel.Fast, frame), o.slow.turn(panel.Slow, frame)
	panel.Origin = panel.Origin.Plus(-o.x, panel.Fast).Plus(-o.y, panel.Slow)
	return panel
}

// readModules returns nil if the file places none by a chain.
func (m *master) readModules() (modules []module, err error) {
	groups := m.groups(m.detector, "NXdetector_module")
	if groups == nil {
		groups = []string{m.detector + "/module"}
	}
	if len(groups) > geometry.MaxPanels {
		return nil, fmt.Errorf("it has %d modules, and the limit is %d", len(groups), geometry.MaxPanels)
	}
	for _, group := range groups {
		if _, err := m.root.Find(group + "/fast_pixel_direction"); err != nil && len(groups) == 1 {
			return nil, nil
		}
		o, err := m.readModule(group)
		if err == nil {
			err = m.readRectangle(&o.own, group, len(groups) == 1)
		}
		if err != nil || o.origin == nil && len(groups) == 1 {
			return nil, err
		}
		modules = append(modules, o)
	}
	return modules, nil
}

func (m *master) readModule(group string) (o module, err error) {
	fastChain, fastErr := m.chainFrom(group + "/fast_pixel_direction")
	slowChain, slowErr := m.chainFrom(group + "/slow_pixel_direction")
	if fastErr != nil || slowErr != nil {
		return o, cmp.Or(fastErr, slowErr)
	}
	fast, slow := fastChain[0], slowChain[0]
	o.own.Fast = cmp.Or(fast.vector.Unit(), geometry.Vector{X: -1}).Scaled(fast.amount(0))
	o.own.Slow = cmp.Or(slow.vector.Unit(), geometry.Vector{Y: -1}).Scaled(slow.amount(0))
	// Writers give the corner's offset to either direction, or the same one to both.
	if o.own.Origin = fast.offset; slow.offset != fast.offset || slow.next == fast.path || fast.next == slow.path {
		o.own.Origin = o.own.Origin.Plus(1, slow.offset)
	}
	ofPixels := func(s *step) bool { return s == fast || s == slow }
	o.fast, o.slow = slices.DeleteFunc(fastChain, ofPixels), slices.DeleteFunc(slowChain, ofPixels)
	if o.origin, o.sense = o.fast, 1; len(o.origin) == 0 {
		if err := m.readLaboratoryModule(&o, group); err != nil {
			return o, err
		}
	}
	for _, s := range o.origin {
		if s.vector == (geometry.Vector{}) && s.amount(0) != 0 && s.rotation {
			return o, fmt.Errorf("%s has no vector", s.path)
		}
	}
	if !m.kept && o.runsAgainstBeam() {
		o.sense = -1
	}
	return o, nil
}

// runsAgainstBeam reports whether the shifts put a panel behind the sample, with its back to it.
// One that is meant to be there has been turned round.
func (o *module) runsAgainstBeam() bool {
	const aligned = 0.98 // a cosine
	panel, ahead := o.at(0), o.origin.turn(geometry.Vector{Z: 1}, 0)
	shifts := slices.DeleteFunc(slices.Clone(o.origin), func(s *step) bool { return s.rotation })
	return shifts.move(geometry.Vector{}, 0, 1).Z < 0 && panel.Normal().Z < 0 && ahead.Z > 0 && panel.Fast.Cross(panel.Slow).Unit().Dot(ahead) > aligned
}

// readLaboratoryModule places a module whose pixel directions depend on nothing, as DECTRIS's do: they
// are in the laboratory's frame, and the module's offset or the detector has the corner's chain.
// A detector does not know of the arm that it stands on, so the directions may lack the outer
// rotations. They get as many as make the panel face the way that the chain does.
func (m *master) readLaboratoryModule(o *module, group string) (err error) {
	if _, absent := m.root.Find(group + "/module_offset"); absent == nil {
		if o.origin, err = m.chainFrom(group + "/module_offset"); err != nil {
			return err
		}
	}
	if len(o.origin) < 2 {
		outer, err := m.chainOf(m.detector)
		if err != nil {
			return err
		}
		if len(o.origin) == 1 && slices.Contains(outer, o.origin[0]) {
			o.origin = nil
		}
		o.origin = slices.Concat(o.origin, outer)
	}
	if len(o.origin) == 0 && o.own.Origin.Z != 0 {
		o.origin = chain{}
	}
	const aligned = 1e-4 // radians
	normal, frames := o.own.Fast.Cross(o.own.Slow).Unit(), []int{0}
	for _, s := range o.origin {
		if s.moves {
			frames = append(frames, len(s.amounts)-1)
		}
	}
	for first := len(o.origin); first >= 0; first-- {
		outer := o.origin[first:]
		if !slices.ContainsFunc(frames, func(frame int) bool {
			return outer.turn(normal, frame).Cross(o.origin.turn(geometry.Vector{Z: 1}, frame)).Length() > aligned
		}) {
			o.fast, o.slow = outer, outer
			break
		}
	}
	return nil
}

// readRectangle finds a module's pixels. An only module's size is often wrong, so the data's shape is trusted.
func (m *master) readRectangle(panel *geometry.FlatPanel, group string, only bool) error {
	origin, _ := m.numbers(group + "/data_origin")
	size, _ := m.numbers(group + "/data_size")
	if stride, _ := m.numbers(group + "/data_stride"); slices.ContainsFunc(stride, func(step float64) bool { return step > 1 }) {
		return fmt.Errorf("%s takes pixels at a stride of %v", group, stride)
	}
	last := len(origin) - 1
	if last >= 1 && len(size) == len(origin) && !slices.ContainsFunc(slices.Concat(origin, size), notAnIndex) {
		plane, rows := 0, m.height
		for i, extent := range m.moduleDims {
			if len(m.moduleDims) != last-1 || size[i] != 1 || int(origin[i]) >= extent {
				return fmt.Errorf("%s, from %v and of size %v, is not within one plane of the data", group, origin, size)
			}
			plane, rows = plane*extent+int(origin[i]), rows/extent
		}
		panel.Column, panel.Row = int(origin[last]), plane*rows+int(origin[last-1])
		panel.Width, panel.Height = int(size[last]), int(size[last-1])
	} else if !only {
		return errors.New(group + " has no data_origin and data_size of one length")
	}
	if fits := panel.Width > 0 && panel.Height > 0 && panel.Column+panel.Width <= m.width && panel.Row+panel.Height <= m.height; only && !fits {
		panel.Column, panel.Row, panel.Width, panel.Height = 0, 0, m.width, m.height
	}
	return nil
}

func notAnIndex(number float64) bool { return !(number >= 0 && number < math.MaxInt32) }
