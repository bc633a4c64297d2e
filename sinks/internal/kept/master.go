package kept

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/messages"
)

// layoutVersion stays while later releases only add to the layout.
const layoutVersion = 1

// A master describes its frames from the first on, or when it ends with none.
type master struct {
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

	// copied is the last input file that was kept whole, and copy its name here.
	copied, copy string
}

func newMaster(file *os.File, stem string, options *Options) *master {
	return &master{path: file.Name(), stem: stem, options: options, writer: h5file.New(file), columns: map[string]*h5file.Table{}}
}

// begin makes a file that opens, and has no frames.
func (m *master) begin() error {
	w := m.writer
	m.tables = nexus.NewTables(w, m.options.Options)
	w.Attribute("/", h5file.KeptAttribute, int32(layoutVersion))
	w.Attribute("/entry", "default", "data")
	w.Attribute("/entry", "version", "1.0")
	w.Value("/entry/definition", "NXmx")
	m.setTimes(time.Now(), time.Now())
	for path, class := range map[string]string{"/entry/instrument": "NXinstrument", sample: "NXsample", "/entry/source": "NXsource"} {
		w.Group(path, class)
		m.assume(path+"/name", "unknown", "")
	}
	w.Value(sample+"/depends_on", ".")
	w.Group("/entry/data", "NXdata")
	w.Attribute("/entry/data", "signal", "data")
	m.makeFrames(layout{1, 1, messages.Uint32})
	return cannotWrite(m.path, w.Flush())
}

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

func (m *master) add(f *Frame) error {
	if m.rows == 0 {
		m.format = f.Format
		if err := m.describe(f.Shot); err != nil {
			return err
		}
	}
	row := f.Frame
	if m.options.Peaks {
		row.Spots = cmp.Or(row.Spots, &nexus.Spots{})
	}
	if err := m.tables.Add(row); err != nil {
		return cannotWrite(m.path, err)
	}
	appendTo(m, "/entry/frames/kept_as", "", string(f.Why))
	m.addShot(f)
	m.frames.Append(filepath.Base(f.File), framesPath, f.Row)
	m.link(f)
	if f.Status != "damaged" {
		m.list.add(m.rows)
	}
	m.rows++
	return cannotWrite(m.path, m.writer.Err())
}

// link adds DECTRIS's links to the data files, for programs that know no virtual data set.
func (m *master) link(f *Frame) {
	switch {
	case f.Chunk == nil:
		for _, link := range m.links {
			m.writer.Remove(link)
		}
		m.links, m.spread = nil, true
	case f.Row == 0 && !m.spread:
		m.links = append(m.links, fmt.Sprintf("%s_%06d", framesPath, len(m.links)+1))
		m.writer.Link(m.links[len(m.links)-1], filepath.Base(f.File), framesPath)
	}
}

// miss lists a frame that has no row, and keeps what came for it in a file of its own.
func (m *master) miss(f *Frame) error {
	const missing = "/entry/missing"
	name, err := m.keepRemains(f)
	if err != nil {
		return err
	}
	if m.columns[missing+"/frame"] == nil {
		m.writer.Group(missing, "NXcollection")
	}
	appendTo(m, missing+"/frame", "", int64(f.Number))
	appendTo(m, missing+"/series", "", f.Origin.Series)
	appendTo(m, missing+"/status", "", f.Status)
	appendTo(m, missing+"/cause", "", f.Cause)
	appendTo(m, missing+"/remains", "", name)
	return cannotWrite(m.path, m.writer.Err())
}

var imageExtension = regexp.MustCompile(`(\.[a-zA-Z]+)?(\.gz|\.bz2)?$`)

func (m *master) keepRemains(f *Frame) (name string, err error) {
	remains := cmp.Or(f.Remains, &frame.Remains{})
	content, extension := io.Reader(bytes.NewReader(remains.Bytes)), ""
	switch {
	case len(remains.Bytes) > 0:
	case remains.File != "" && remains.File == m.copied:
		return m.copy, nil
	default:
		input, err := os.Open(remains.File)
		if err != nil {
			f.Why = ""
			return "", nil // there is nothing to keep
		}
		defer func() { _ = input.Close() }() // it was only read
		content, extension = input, imageExtension.FindString(remains.File)
	}
	start, extension := fmt.Sprintf("%s_damaged_%06d", m.stem, f.Number), cmp.Or(extension, ".bin")
	path := start + extension
	for n := 2; exists(path); n++ { // another series or run had a frame of that number
		path = fmt.Sprint(start, ".", n, extension)
	}
	if f.Bytes, err = writeFile(path, os.O_EXCL, content); err != nil {
		return "", err
	}
	m.copied, m.copy = remains.File, filepath.Base(path)
	return m.copy, nil
}

// writeFile makes a file or adds to it, as the flag says, and leaves it as it was if that fails.
func writeFile(path string, flag int, content io.Reader) (written int64, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return 0, cannotWrite(path, err)
	}
	before, _ := file.Seek(0, io.SeekEnd)
	if written, err = io.Copy(file, content); err == nil && flag == os.O_EXCL {
		err = file.Sync()
	}
	if err != nil && before == 0 {
		err = errors.Join(err, os.Remove(path))
	} else if err != nil {
		err = errors.Join(err, file.Truncate(before))
	}
	return written, cannotWrite(path, cmp.Or(err, file.Close()))
}

func (m *master) end() {
	if m.ended = true; m.rows == 0 && m.format.Series != nil {
		_ = m.describe(nil) // which then writes no other file
	}
	m.endShots()
	m.frames.End()
}

func (m *master) prepare() commit {
	const forLastCommit = 1 << 20
	m.tables.Write()
	snapshot, err := m.writer.Snapshot()
	_ = m.writer.Reserve(forLastCommit) // without it, a full disk only leaves a few frames fewer
	c := commit{path: m.path, writer: m.writer, snapshot: snapshot, err: err, isMaster: true, last: m.ended}
	if events := m.list.take(m.path); events != "" {
		c.after = func() error {
			_, err := writeFile(m.stem+".lst", os.O_APPEND, strings.NewReader(events))
			return err
		}
	}
	return c
}
