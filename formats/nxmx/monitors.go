package nxmx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
)

// A monitor is a data set of readings. It never changes: reading it again gives another.
type monitor struct {
	name   string // as it was asked for
	ref    h5data.Ref
	values []float64

	// fixed is set if one value is for all frames, and growing if a writer holds the file.
	fixed, growing bool

	// written counts the values that are known to be final, and skipped those before the first frame's.
	written, skipped int
}

func (c *monitor) at(frame int) (value float64, ok bool) {
	if c.fixed {
		return c.values[0], true
	}
	if frame += c.skipped; frame < len(c.values) {
		return c.values[frame], true
	}
	return 0, false
}

// read takes the values of a data set.
func (c *monitor) read(node h5data.Node) error {
	value, err := node.Value()
	if err != nil {
		return err
	}
	if value.Texts != nil {
		return fmt.Errorf("%s holds text", node.Path)
	}
	c.ref, c.values, c.growing = node.Ref(), value.Numbers, node.HasWriter()
	// A writer may give the readings their room ahead.
	for c.written = len(c.values); c.growing && c.written > 0; c.written-- {
		if last := c.values[c.written-1]; last != 0 && !math.IsNaN(last) {
			break
		}
	}
	return nil
}

// readMonitors refuses with errors that are neither missing nor damaged, which would cost only this input.
func (m *master) readMonitors() error {
	for _, name := range *cmp.Or(m.options.Monitors, new([]string)) {
		c := monitor{name: name}
		node, err := m.findMonitor(name)
		if err == nil {
			err = c.read(node)
		}
		if err == nil {
			c.fixed = len(c.values) == 1 && !node.MayGrow()
			err = m.fit(&c)
		}
		if err != nil {
			return fmt.Errorf("%s: the monitor %s cannot be used: %s", m.path, name, err.Error())
		}
		m.monitors = append(m.monitors, c)
	}
	return nil
}

// fit refuses a monitor that has a value for neither each planned frame nor each that was taken.
func (m *master) fit(c *monitor) error {
	count, frames, skipped := len(c.values), m.initial.frames(), m.experiment.skipped
	if c.fixed || count == frames {
		return nil
	}
	c.skipped = skipped
	switch stillArriving := m.options.Follow > 0 && (!m.hasData() || m.stored.MayGrow() && m.initial.planned == 0); {
	case c.growing, count > frames && stillArriving, count > 0 && count == m.framesTaken():
		return nil
	case linkNumber(path.Base(m.chosen)) >= 0 && count >= skipped+frames: // it is the whole run's
		return nil
	}
	return fmt.Errorf("%s has %d values, and there are %d frames", c.ref.Path, count, frames)
}

// findMonitor takes a path, or else a name that one data set has, in the frames' entry or failing that anywhere.
func (m *master) findMonitor(name string) (h5data.Node, error) {
	if strings.Contains(name, "/") {
		node, err := m.root.Find(name)
		if inEntry, other := m.root.Find(m.entry + "/" + name); err != nil && other == nil && !path.IsAbs(name) {
			node, err = inEntry, nil
		}
		if errors.Is(err, h5data.ErrNoSuchName) {
			return node, errors.New("the file has no such data set")
		} else if err != nil {
			return node, err
		}
		return readingsOf(node)
	}
	for _, group := range []string{m.entry, "/"} {
		if found, paths := m.named(group, name); len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return h5data.Node{}, fmt.Errorf("%d data sets have that name: give the path of one, as in %s or %s", len(found), paths[0], paths[1])
		}
	}
	return h5data.Node{}, errors.New("the file has no data set of that name")
}

// named returns the distinct data sets under a group that a name stands for, in its own letter case if there are such.
func (m *master) named(group, name string) (found []h5data.Node, paths []string) {
	top, err := m.root.Find(group)
	if err != nil {
		return nil, nil
	}
	exact := false
	for at, child := range top.Walk(func(name string) bool { return linkNumber(name) < 0 }) { // which spares opening data files
		base := path.Base(at)
		if child.Err != nil || base != name && (exact || !strings.EqualFold(base, name)) {
			continue
		}
		node, err := readingsOf(child.Node)
		if err != nil {
			continue
		}
		if base == name && !exact {
			found, paths, exact = nil, nil, true
		}
		if !slices.ContainsFunc(found, node.Is) {
			found, paths = append(found, node), append(paths, at)
		}
	}
	return found, paths
}

// readingsOf returns a data set itself, or the one that holds the values of a group such as an NXmonitor.
func readingsOf(node h5data.Node) (h5data.Node, error) {
	if !node.IsGroup() {
		return node, nil
	}
	for _, name := range []string{node.Attribute("signal").Text(), "data", "value", "integral", path.Base(node.Path)} {
		if child, err := node.Find(name); err == nil && !child.IsGroup() {
			return child, nil
		}
	}
	return node, fmt.Errorf("%s is a group with no data", node.Path)
}

// monitored returns how many frames, from the next on, have all the readings that they will get.
func (d *Dataset) monitored() int {
	count := math.MaxInt
	for _, c := range d.readings {
		if c.growing && !c.fixed && d.options.Follow > 0 {
			count = min(count, max(c.written-c.skipped-d.frame, 0))
		}
	}
	return count
}

// awaitsMonitors reports whether the next frame lacks a reading that a writer may yet give.
func (d *Dataset) awaitsMonitors() bool {
	if d.monitored() > 0 {
		return false
	}
	tree := h5data.Tree{Root: d.options.Root}
	defer tree.Close()
	d.readings = slices.Clone(d.readings)
	for i, c := range d.readings {
		if node, err := tree.Find(c.ref); err == nil && !c.fixed && c.read(node) == nil {
			d.readings[i] = c
		}
	}
	return d.monitored() == 0
}

// withMonitors adds the readings to the shots of the next frames, which may be nil.
func (d *Dataset) withMonitors(shots []frame.Shot, count int) []frame.Shot {
	if shots == nil && d.readings != nil {
		shots = make([]frame.Shot, count)
	}
	for _, c := range d.readings {
		for i := range shots {
			if value, ok := c.at(d.frame + i); ok {
				shots[i].Monitors = append(shots[i].Monitors, frame.Monitor{Name: c.name, Value: value})
			}
		}
	}
	return shots
}
