package sinks

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/modules"
)

// A Format is the form of lines.
type Format uint8

// The formats. Only JSON has lines for the ends of series.
const (
	Table Format = iota
	JSON
	CSV
)

// LineOptions choose what lines say besides the results, which a heading must know before the first.
type LineOptions struct {
	// Series, Channel and File say where a detector's frame came from. Batch is [baton.Result.Name], and so is
	// the File of any other source.
	Series, Channel, File, Batch bool

	// Settings gives the version of the settings while it is still 0. CSV needs it to take a pipeline
	// that will be reconfigured, since it cannot gain a column later.
	Settings bool

	// Kept says whether each frame was kept, for lines that are a keeper's [KeepOptions.Then].
	Kept bool

	// Shots gives each frame's time, angle and series_unique_id where they are known, unless a result has
	// that name. CSV has their columns with Series, or if the first frame has any. The table never has.
	Shots bool

	// Unbuffered writes each line at once, in a call of its own, with any heading before it.
	Unbuffered bool
}

// Lines wait for at most so many bytes, or so long.
const (
	flushBytes = 32 << 10
	flushDelay = 2 * time.Millisecond
)

// A line is one result as a layout sees it.
type line struct {
	*baton.Result
	source
	*inventory
	status Status
	cause  string
}

// A layout makes the lines of one format.
type layout interface {
	// arrange is called before the first line, and whenever the settings change.
	arrange(c *catalogue) error
	append(text []byte, l *line) []byte
}

// Lines is a sink that writes a line for each frame. It writes whole lines: many at once when they
// come fast, and with little delay when not.
type Lines struct {
	out        io.Writer
	unbuffered bool
	layout     layout
	catalogue  *catalogue
	line       line
	timer      *time.Timer

	mutex sync.Mutex
	text  []byte
	err   error
}

// NewLines returns a sink for the results of a graph. Closing it does not close out.
func NewLines(out io.Writer, format Format, graph []modules.Module, options LineOptions) (*Lines, error) {
	s := &Lines{out: out, unbuffered: options.Unbuffered}
	switch format {
	case Table:
		s.layout = &tableLayout{options: options}
	case JSON:
		s.layout = &jsonLayout{options: options}
	case CSV:
		s.layout = newCSVLayout(options)
	default:
		return nil, fmt.Errorf("there is no format %d", format)
	}
	var err error
	if s.catalogue, err = newCatalogue(graph, 0); err != nil {
		return nil, err
	}
	if err := s.layout.arrange(s.catalogue); err != nil {
		return nil, err
	}
	s.timer = time.AfterFunc(time.Hour, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.flush()
	})
	return s, nil
}

// Add writes a result's line.
func (s *Lines) Add(result *baton.Result) error {
	if _, json := s.layout.(*jsonLayout); result.EndsSeries && !json {
		return nil
	}
	if next, err := s.catalogue.after(result.Settings); err != nil {
		return err
	} else if next != nil {
		if err := s.layout.arrange(next); err != nil {
			return fmt.Errorf("frame %d: %w", result.Frame, err)
		}
		s.catalogue = next
	}
	s.line = line{Result: result, source: sourceOf(result), inventory: s.catalogue.of(result.EndsSeries)}
	if metaOf(result) == nil {
		s.line.file = result.Name
	}
	s.line.status, s.line.cause = StatusOf(result.Err)
	if err := s.line.read(result); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.text) == 0 && !s.unbuffered {
		s.timer.Reset(flushDelay)
	}
	if s.text = s.layout.append(s.text, &s.line); len(s.text) >= flushBytes || s.unbuffered {
		s.flush()
	}
	return s.err
}

func (s *Lines) flush() {
	if s.err == nil && len(s.text) > 0 {
		_, s.err = s.out.Write(s.text)
	}
	s.text = s.text[:0]
}

// Close implements [Sink].
func (s *Lines) Close() error {
	s.timer.Stop()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.flush()
	return s.err
}
