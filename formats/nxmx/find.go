package nxmx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/messages"
)

// findFrames lays out the frames, and returns an array that holds some, or nil if none can be read.
func (m *master) findFrames() (*h5data.Array, error) {
	s := &stack{root: m.options.Root, modules: 1}
	var err error
	if s.links, s.numbered, err = m.frameLinks(); err != nil {
		return nil, err
	}
	example, err := s.example()
	if err != nil {
		return nil, err
	}
	if example != nil {
		if m.moduleDims, err = m.findModuleDims(example); err != nil {
			return nil, err
		}
		s.modules = product(m.moduleDims)
		if s.channels, err = m.channelNames(example); err != nil {
			return nil, err
		}
	}
	// A virtual data set is its own plan; some masters that have one count their triggers twice.
	if m.chosen == "" && (s.numbered || example == nil || !example.Virtual) {
		s.planned = m.plannedFrames()
	}
	if m.initial, err = s.scan(0, example); err != nil {
		return nil, fmt.Errorf("%s %w", m.path, err)
	}
	if m.initial.frames() == 0 && m.options.Follow == 0 && !m.kept { // a share may have had no hit
		return nil, fmt.Errorf("%s holds no frames", m.path)
	}
	return example, nil
}

// chooseAsGeometry takes the data set that a geometry names, unless the user chose one. A detector's
// geometry names what its data files hold, or one of them, and stands for the whole run.
func (m *master) chooseAsGeometry() {
	named := m.options.Storage.Frames
	if m.chosen != "" || named == "" || named == "/entry/data/data" || linkNumber(path.Base(named)) >= 0 {
		return
	}
	if _, err := m.root.Find(named); errors.Is(err, h5data.ErrNoSuchName) {
		m.warn(fmt.Sprintf("%s: the geometry takes the frames from %s, which does not exist: the file's own are used", m.path, named))
	} else {
		m.chosen = named
	}
}

// framesBefore returns how many frames of the run precede a numbered data set that was chosen.
func (m *master) framesBefore() int {
	if linkNumber(path.Base(m.chosen)) < 0 {
		return 0
	}
	group, err := m.root.Find(path.Dir(m.chosen))
	if err != nil {
		return 0
	}
	names, _ := group.Names() // the chosen one was found there
	run := *m.initial
	run.links, run.numbered, run.planned = numberedLinks(group, names), true, m.plannedFrames()
	chosen := slices.Index(run.links, group.Child(path.Base(m.chosen)))
	whole, err := run.scan(0, nil)
	if err != nil || chosen < 0 {
		return 0
	}
	return whole.parts[chosen].first
}

// frameLinks returns the data sets that hold the frames, and whether they are a detector's numbered ones.
func (m *master) frameLinks() (links []h5data.Ref, numbered bool, err error) {
	if m.chosen != "" {
		node, err := m.root.Find(m.chosen)
		if err != nil {
			return nil, false, err
		}
		if node.IsGroup() {
			links, err = m.search(node)
			return links, false, err
		}
		return []h5data.Ref{node.Ref()}, false, nil
	}
	if data, err := m.root.Find(m.group(m.entry, "data", "NXdata")); err == nil {
		if !data.IsGroup() {
			return []h5data.Ref{data.Ref()}, false, nil
		}
		names, err := data.Names()
		if err != nil {
			return nil, false, err
		}
		if slices.Contains(names, "data") {
			return []h5data.Ref{data.Child("data")}, false, nil
		}
		if links = numberedLinks(data, names); links != nil {
			return links, true, nil
		}
		if signal := data.Attribute("signal").Text(); slices.Contains(names, signal) {
			return []h5data.Ref{data.Child(signal)}, false, nil
		}
	}
	links, err = m.search(m.root)
	return links, false, err
}

// linkNumber returns the number in a name such as data_000001, or -1.
func linkNumber(name string) int {
	digits, found := strings.CutPrefix(name, "data_")
	if n, err := strconv.Atoi(digits); found && err == nil {
		return n
	}
	return -1
}

// numberedLinks returns data_000001 and its successors, by number.
func numberedLinks(group h5data.Node, names []string) (links []h5data.Ref) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return linkNumber(name) < 0 })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(linkNumber(a), linkNumber(b)) })
	for _, name := range names {
		links = append(links, group.Child(name))
	}
	return links
}

// search finds the only stack of images under a group, or failing that, the only single image.
func (m *master) search(group h5data.Node) ([]h5data.Ref, error) {
	const shown = 8
	found, unfit := group.Search(func(a *h5data.Array) bool {
		name := path.Base(a.Path)
		return !strings.Contains(name, "mask") && !strings.HasPrefix(name, "flatfield") && !strings.HasPrefix(name, "countrate")
	})
	if slices.ContainsFunc(found, func(a *h5data.Array) bool { return len(a.Dims) > 2 }) {
		found = slices.DeleteFunc(found, func(a *h5data.Array) bool { return len(a.Dims) == 2 })
	}
	switch found = m.tree.Distinct(found); {
	case len(found) == 0 && unfit != nil:
		return nil, unfit
	case len(found) == 0:
		return nil, fmt.Errorf("%s holds no frames: it has no data set of 2 or more dimensions under %s", m.path, group.Path)
	case len(found) == 1:
		return []h5data.Ref{{File: found[0].File, Path: found[0].Path}}, nil
	}
	var paths []string
	for _, a := range found[:min(len(found), shown)] {
		paths = append(paths, a.Path)
	}
	return nil, fmt.Errorf("%s holds %d sets of images (%s): choose one, as in %v", m.path, len(found), strings.Join(paths, ", "), found[0])
}

// example returns the first array that can be read. It fails for one that is sound and of no use,
// or damaged and all there is.
func (s *stack) example() (*h5data.Array, error) {
	for _, link := range s.links {
		tree := h5data.Tree{Root: s.root}
		array, err := tree.Array(link)
		tree.Close()
		if err == nil || errors.Is(err, errors.ErrUnsupported) {
			return array, err
		}
		if !s.numbered && link.From == "" && errors.Is(err, messages.ErrDamaged) {
			return nil, err
		}
	}
	return nil, nil
}

// plannedFrames returns the frames that the detector was set to take, or 0.
func (m *master) plannedFrames() int {
	count := func(name string, otherwise float64) float64 {
		_, value := m.value(m.detector + "/detectorSpecific/" + name)
		if number, ok := value.Number(); ok && number >= 1 {
			return math.Floor(number)
		}
		return otherwise
	}
	return int(min(count("nimages", 0)*min(count("ntrigger", 1), maxFrames+1), maxFrames+1))
}
