package frames

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/pixelbaton/baton/formats/frame"
)

// renumbered, added to a frame's number, gives the one that it had before --keep or --out-frames chose it.
// Their files count from 0 again, which would mix groups that come in turn.
func (r *Record) renumbered() int {
	if originals := placeOf(r).Originals; len(originals) > 0 {
		return originals[0] - r.Frame
	}
	return 0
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
	if last.file == "" || r.Frame != last.next || meta.Place.Originals != nil {
		return ""
	}
	if w.series != last.series && r.Frame%w.turns != 0 {
		return fmt.Sprintf("%s starts at frame %d, so its first frame is not in the first group: "+
			"if each run starts the turns anew, give each its own --out, and join those with baton merge", w.series, r.Frame)
	}
	if skipped := skippedFiles(last.file, r); w.series == last.series && skipped > 0 && skipped%w.turns != 0 {
		return fmt.Sprintf("the groups may be mixed from %s on, since frames are counted without the files that are absent before it", w.file)
	}
	return ""
}

// skippedFiles counts the image files that are absent between one and that of a frame.
func skippedFiles(before string, r *Record) int {
	meta, _ := r.Input.Meta.(*frame.Meta)
	if before == "" || meta == nil || meta.Place.File == "" || meta.Place.Dataset != "" { // an absent frame of HDF5 has no place, and keeps its number
		return 0
	}
	return fileNumber(r.Origin.File) - fileNumber(before) - 1
}

var lastNumber = regexp.MustCompile(`(\d+)(\.\pL\w*)*$`)

// fileNumber returns 0 for a name that has none.
func fileNumber(path string) (number int) {
	if parts := lastNumber.FindStringSubmatch(filepath.Base(path)); parts != nil {
		number, _ = strconv.Atoi(parts[1])
	}
	return number
}
