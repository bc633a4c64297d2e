package nxmx

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/messages"
)

// A description is what Open learns. It never changes, so ranges share it.
type description struct {
	name    string // as given to Open
	path    string
	options Options
	initial *stack
	watch   *h5data.Watch

	// unfinished is set if the file had a writer, or was cut short.
	unfinished bool

	// kept is set for a master of frames that Baton kept.
	kept bool

	// stored gives the shape and type. It is nil if no data file could be read.
	stored        *h5data.Array
	width, height int
	sample        messages.Sample

	// moduleDims has the sizes of the dimensions before the rows that count modules, and is empty for
	// ordinary data. A frame is its modules one below the other, and height counts the rows of all.
	moduleDims []int

	experiment experiment
	monitors   []monitor

	channels []channel
	warnings []string
	files    []string
}

func (d *description) hasData() bool { return d.stored != nil }

type channel struct {
	series *frame.Series

	// masks is set if they differ from frame to frame.
	masks []*h5data.Array
}

// A master is the file given to Open, while it is being read.
type master struct {
	*description
	tree *h5data.Tree
	root h5data.Node

	// chosen is the path of the frames, if the user gave one.
	chosen string

	// The paths of the groups that NXmx names, which need not exist.
	entry, instrument, detector, sampleGroup string

	// ambiguous is set if several detectors could have taken the frames.
	ambiguous error

	steps map[string]*step
}

func describe(name string, options Options) (*description, error) {
	path, chosen := input.SplitPath(name, options.Root)
	m := &master{description: &description{name: name, path: path, options: options}, chosen: chosen, tree: &h5data.Tree{Root: options.Root}}
	defer m.tree.Close()
	var err error
	if m.root, err = m.tree.Find(h5data.Ref{File: path, Path: "/"}); err != nil {
		return nil, err
	}
	m.warnOfWriter(m.root)
	m.unfinished = m.root.Warning() != ""
	if err := m.noteKept(); err != nil {
		return nil, err
	}
	m.chooseAsGeometry()
	m.findGroups()
	example, err := m.findFrames()
	if err != nil {
		return nil, err
	}
	if err := m.setFormat(example); err != nil {
		return nil, err
	}
	if err := m.readChannels(); err != nil {
		return nil, err
	}
	if err := m.readMonitors(); err != nil {
		return nil, err
	}
	m.files = m.tree.Files()
	return m.description, nil
}

// mayMend reports whether an error may pass once a writer has got further.
func mayMend(err error) bool {
	return (errors.Is(err, messages.ErrMissing) || errors.Is(err, messages.ErrDamaged)) &&
		!errors.Is(err, h5data.ErrOverwritten) && !errors.Is(err, fs.ErrPermission)
}

func (m *master) warn(warning string) {
	if warning != "" && !slices.Contains(m.warnings, warning) {
		m.warnings = append(m.warnings, warning)
	}
}

func (m *master) warnOfWriter(node h5data.Node) {
	if m.options.Follow == 0 {
		m.warn(node.Warning())
	}
}

// names lists a group that need not exist.
func (m *master) names(group string) ([]string, error) {
	node, err := m.root.Find(group)
	if errors.Is(err, h5data.ErrNoSuchName) {
		// libhdf5 finds nothing in a group whose index is corrupt, and may still list it.
		siblings, err := m.names(path.Dir(group))
		if slices.Contains(siblings, path.Base(group)) {
			err = input.Damaged(m.path, fmt.Errorf("%s is listed and cannot be found", group))
		}
		return nil, err
	} else if err != nil {
		return nil, err
	}
	return node.Names()
}

// value reads a setting that need not exist, and warns of one that exists and cannot be read.
func (m *master) value(path string) (h5data.Node, hdf5.Value) {
	node, err := m.root.Find(path)
	var value hdf5.Value
	if err == nil {
		value, err = node.Value()
	}
	if err != nil && !errors.Is(err, h5data.ErrNoSuchName) {
		m.warn(fmt.Sprintf("%s: %s is not used: %v", m.path, path, err))
	}
	return node, value
}

// setFormat takes the shape and type from stored data, since a virtual data set may claim another type.
func (m *master) setFormat(example *h5data.Array) error {
	m.sample = messages.Uint32
	if example == nil {
		return nil
	}
	m.width, m.height = example.Width(), example.Height()*m.initial.modules
	stored := m.firstStored(example, 0)
	if m.stored = stored; stored == nil {
		return nil
	}
	if node, err := m.tree.Find(h5data.Ref{File: stored.File, Path: stored.Path}); err == nil {
		m.warnOfWriter(node)
	}
	var err error
	if m.sample, err = h5data.SampleOf(stored.Type); err != nil {
		return input.Unsupported(stored.String(), err)
	}
	return nil
}

// firstStored returns the first source of an array that can be read, or nil.
func (m *master) firstStored(a *h5data.Array, depth int) *h5data.Array {
	const maxDepth = 3
	if !a.Virtual {
		return a
	}
	for _, ref := range a.Sources() {
		if source, err := m.tree.Array(ref); err == nil && depth < maxDepth {
			return m.firstStored(source, depth+1)
		}
	}
	return nil
}

// channelNames names the dimension before a frame, or returns nil if that counts frames too, as
// those of a scan do. The error is for colour pictures.
func (m *master) channelNames(a *h5data.Array) ([]string, error) {
	const maxUnnamed, leastPicture = 4, 32
	last := a.Dims[len(a.Dims)-1]
	colour := last == 3 || last == 4
	if before := len(a.Dims) - 3 - len(m.moduleDims); before > 0 {
		if _, names := m.value(m.entry + "/data/channel"); names.Texts != nil && uint64(len(names.Texts)) == a.Dims[before] {
			return names.Texts, nil
		}
	} else {
		colour = colour && len(a.Dims) == 3 && min(a.Dims[0], a.Dims[1]) >= leastPicture
	}
	if node, err := m.tree.Find(h5data.Ref{File: a.File, Path: a.Path}); err == nil {
		colour = colour || node.Attribute("IMAGE_SUBCLASS").Text() == "IMAGE_TRUECOLOR" ||
			strings.HasPrefix(node.Attribute("interpretation").Text(), "rgb")
	}
	if colour {
		return nil, input.Unsupported(a.String(), fmt.Errorf("it has the shape %s of RGB pictures, and only frames of one count a pixel can be processed", a.Shape()))
	}
	var names []string
	// A dimension that is still growing only passes through these sizes.
	if len(a.Dims) == 4 && m.moduleDims == nil && a.Dims[1] > 1 && a.Dims[1] <= maxUnnamed && (!a.SWMR || a.MaxDims[1] == a.Dims[1]) {
		for i := range int(a.Dims[1]) {
			names = append(names, strconv.Itoa(i+1))
		}
	}
	return names, nil
}
