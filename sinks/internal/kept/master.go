package kept

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/messages"
)

// A master describes its frames from the first on, or when it ends with none. Once it has begun, only
// commits touch it, but for its changes.
type master struct {
	changes []func() error

	path, stem string
	options    *Options
	writer     *h5file.Writer
	tables     *nexus.Tables
	columns    map[string]*h5file.Table

	format Format
	frames *h5file.Virtual
	rows   int
	ended  bool

	shots shots
	list  eventList

	// links names the data files while they hold the frames in order, which workers' do not.
	links  []string
	spread bool

	// bare is set once a row has gone without its results.
	bare bool
}

// A row is a frame whose chunk is in a data file.
type row struct {
	nexus.Frame
	Format
	baton.Stored
	fill     func(*nexus.Frame) error
	ofWorker bool

	// These are the frame's settings, and their version.
	settings string
	version  int
}

func newMaster(file *os.File, stem string, options *Options) *master {
	return &master{path: file.Name(), stem: stem, options: options, writer: h5file.New(file), columns: map[string]*h5file.Table{}}
}

// begin makes a file that opens, and has no frames.
func (m *master) begin() error {
	w := m.writer
	m.tables = nexus.NewTables(w, m.options.Options)
	w.Attribute("/", h5file.KeptAttribute, int32(h5file.KeptVersion))
	w.Attribute("/entry", "default", "data")
	w.Attribute("/entry", "version", "1.0")
	w.Value("/entry/definition", "NXmx")
	m.setTimes(time.Now(), time.Now())
	w.Group(instrument, "NXinstrument")
	w.Group(sample, "NXsample")
	w.Group(source, "NXsource")
	m.describeNames(frame.Names{})
	w.Value(sample+"/depends_on", ".")
	w.Group("/entry/data", "NXdata")
	w.Attribute("/entry/data", "signal", "data")
	m.makeFrames(layout{1, 1, messages.Uint32})
	defer m.reserve()
	return cannotWrite(m.path, w.Flush())
}

// reserve keeps room for the next commit. Without it, a full disk only leaves a few frames fewer.
func (m *master) reserve() { _ = m.writer.Reserve(1 << 20) }

func (m *master) makeFrames(l layout) {
	m.frames = m.writer.Virtual(framesPath, l.errorMarker(), l.dims()...)
}

func (m *master) setTimes(start, end time.Time) {
	m.writer.Value("/entry/start_time", start.UTC().Format(time.RFC3339Nano))
	m.writer.Value("/entry/end_time_estimated", end.UTC().Format(time.RFC3339Nano))
}

// assume writes a field that NXmx requires and the input did not give.
func (m *master) assume(path string, value any, units string) {
	if m.writer.Value(path, value); units != "" {
		m.writer.Attribute(path, "units", units)
	}
	m.markAssumed(path)
}

func (m *master) markAssumed(path string) {
	m.writer.Attribute(path, h5file.AssumedAttribute, "The input does not say.")
}

// appendTo adds a row to a column, which it makes if need be.
func appendTo[T any](m *master, path, units string, value T) {
	if m.columns[path] == nil {
		makeColumn[T](m, path, units)
	}
	m.columns[path].Append(1, []T{value})
}

func makeColumn[T any](m *master, path, units string) {
	const chunkRows = 512
	if m.columns[path] = m.writer.Table(path, h5file.Shape{Element: *new(T), ChunkRows: chunkRows}); units != "" {
		m.writer.Attribute(path, "units", units)
	}
}

func (m *master) add(f *row) error {
	if m.rows == 0 {
		if err := m.describe(f.Format, f.Shot); err != nil {
			return err
		}
	}
	if err := m.addResults(f); err != nil {
		return err
	}
	appendTo(m, "/entry/frames/kept_as", "", string(f.Why))
	m.addShot(f)
	m.frames.Append(filepath.Base(f.File), framesPath, f.Row)
	m.link(f)
	if f.Status != "damaged" {
		m.list.add(m.rows)
	}
	m.rows++
	return nil
}

// addResults leaves out those that the tables cannot take, since the frame matters more.
func (m *master) addResults(f *row) error {
	m.tables.Reconfigure(f.version, f.settings)
	if m.options.Peaks {
		f.Spots = &nexus.Spots{}
	}
	full := f.Frame
	var err error
	if f.fill != nil {
		err = f.fill(&full)
	}
	if err == nil {
		if err = m.tables.Add(full); err == nil {
			return nil
		}
	}
	if !m.bare {
		m.bare = true
		m.options.Notify(fmt.Sprintf("%s has no place for some results, and lists such frames with their peaks alone: %v", m.path, err))
	}
	f.Stats, f.Spots = full.Stats, full.Spots
	return m.tables.Add(f.Frame)
}

// link adds DECTRIS's links to the data files, for programs that know no virtual data set.
func (m *master) link(f *row) {
	switch {
	case f.ofWorker:
		for _, link := range m.links {
			m.writer.Remove(link)
		}
		m.links, m.spread = nil, true
	case f.Row == 0 && !m.spread:
		m.links = append(m.links, fmt.Sprintf("%s_%06d", framesPath, len(m.links)+1))
		m.writer.Link(m.links[len(m.links)-1], filepath.Base(f.File), framesPath)
	}
}

// miss lists a frame that has no row, with the file of its remains.
func (m *master) miss(f nexus.Frame, remains string) error {
	const missing = "/entry/missing"
	if m.columns[missing+"/frame"] == nil {
		m.writer.Group(missing, "NXcollection")
	}
	appendTo(m, missing+"/frame", "", int64(f.Number))
	appendTo(m, missing+"/series", "", f.Origin.Series)
	appendTo(m, missing+"/status", "", f.Status)
	appendTo(m, missing+"/cause", "", f.Cause)
	appendTo(m, missing+"/remains", "", remains)
	return nil
}

// end takes the format of frames that were not kept, for a master that has none.
func (m *master) end(format Format) (err error) {
	if m.ended = true; m.rows == 0 && format.Series != nil {
		err = m.describe(format, nil)
	}
	if m.rows == 0 {
		m.options.Notify(m.path + " has no frames, so leave it out of dials.import")
	}
	m.endShots()
	m.frames.End()
	return err
}

func (m *master) take() func() commit {
	changes := m.changes
	m.changes = nil
	return func() commit {
		c := commit{path: m.path, writer: m.writer, isMaster: true}
		for _, change := range changes {
			c.err = cmp.Or(c.err, change())
		}
		m.tables.Write()
		snapshot, err := m.writer.Snapshot()
		m.reserve()
		events := m.list.take(m.path)
		c.snapshot, c.err, c.last = snapshot, cmp.Or(c.err, err), m.ended
		c.after = func() error {
			_, err := writeFile(m.stem+".lst", os.O_APPEND, strings.NewReader(events))
			return err
		}
		return c
	}
}
