package frames

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
)

// originals gives frames that --keep or --out-frames chose the numbers that they had in their run. Such a
// file counts from 0 again, which would mix groups that come in turn.
type originals struct {
	path    string
	reader  *nexus.Reader
	numbers *nexus.Column // nil unless Baton wrote the file
}

// renumber sets a record's Renumbered.
func (o *originals) renumber(r *Record) error {
	if r.EndsSeries || r.Err != nil {
		return nil
	}
	place := placeOf(r)
	if place.Dataset == "" {
		return nil
	}
	if place.File != o.path || o.numbers != nil && place.Number >= o.numbers.Len() { // a file that is followed grows
		o.open(place.File)
	}
	if o.numbers == nil {
		return nil
	}
	number, err := o.numbers.Row(place.Number)
	if err == nil {
		r.Renumbered = int(number[0]) - r.Frame
	}
	return err
}

func (o *originals) open(path string) {
	o.close()
	*o = originals{path: path}
	if o.reader, _ = nexus.Open(path); o.reader == nil {
		return
	}
	if o.numbers, _ = o.reader.Column("data/frame", 1); o.numbers == nil {
		o.numbers, _ = o.reader.Column("frames/frame", 1)
	}
}

func (o *originals) close() {
	if o.reader != nil {
		_ = o.reader.Close() // it was only read
	}
}

// A turnWatch notices where the count of frames may part from the experiment's turns: at another master,
// and where image files are absent.
type turnWatch struct {
	turns int

	// These are of the last frame.
	next         int
	series, file string
}

// doubt returns "" if a frame is surely in its turn.
func (w *turnWatch) doubt(r *Record) string {
	meta, _ := r.Input.Meta.(*frame.Meta)
	if w.turns == 0 || r.EndsSeries || meta == nil || meta.Series == nil || r.Origin.Series != "" {
		return ""
	}
	last := *w
	w.next, w.series, w.file = r.Frame+1, meta.Series.Name, r.Origin.File
	if last.file == "" || r.Frame != last.next || r.Renumbered != 0 {
		return ""
	}
	if w.series != last.series && r.Frame%w.turns != 0 {
		return fmt.Sprintf("%s starts at frame %d, so its first frame is not in the first group: "+
			"if each run starts the turns anew, give each its own --out, and join those with baton merge", w.series, r.Frame)
	}
	if skipped := fileNumber(w.file) - fileNumber(last.file) - 1; meta.Place.Dataset == "" && w.series == last.series && skipped > 0 && skipped%w.turns != 0 {
		return fmt.Sprintf("the groups may be mixed from %s on, since frames are counted without the files that are absent before it", w.file)
	}
	return ""
}

var lastNumber = regexp.MustCompile(`(\d+)(\.\pL\w*)*$`)

// fileNumber returns 0 for a name that has none.
func fileNumber(path string) (number int) {
	if parts := lastNumber.FindStringSubmatch(filepath.Base(path)); parts != nil {
		number, _ = strconv.Atoi(parts[1])
	}
	return number
}
