package frames

import (
	"encoding/json"
	"errors"
	"math"
	"os"

	"github.com/pixelbaton/baton/cmd/baton/internal/service"
	"github.com/pixelbaton/baton/internal/outfile"
)

// summaryFiles are the summary and the mask of hot pixels. They are written whole after each series, beside the frames.
type summaryFiles struct {
	list      *seriesList
	due, done chan struct{}

	// hotChanges are those that the mask's file has.
	hotChanges int
	discarded  bool
}

func newSummaryFiles(list *seriesList) (*summaryFiles, error) {
	if err := errors.Join(checkWritable(list.SummaryFile), checkWritable(list.HotFile)); err != nil {
		return nil, err
	}
	f := &summaryFiles{list: list, due: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(f.done)
		for range f.due {
			if err := f.write(); err != nil {
				list.Console.Notify(err.Error()) // the next series tries again
			}
		}
	}()
	return f, nil
}

// checkWritable takes an empty path for no file.
func checkWritable(path string) error {
	if path == "" {
		return nil
	}
	return outfile.CheckWhole(path)
}

func (*summaryFiles) add(*Record) error { return nil }

func (f *summaryFiles) tell(event string, _ any) {
	if event == service.EventSummary || event == service.EventEnd {
		select {
		case f.due <- struct{}{}:
		default:
		}
	}
}

func (f *summaryFiles) write() (err error) {
	if path := f.list.SummaryFile; path != "" {
		var text []byte
		if text, err = json.Marshal(f.list.Summary(math.MaxInt)); err == nil {
			err = outfile.WriteWhole(path, append(text, '\n'))
		}
	}
	return errors.Join(err, f.writeMask())
}

func (f *summaryFiles) writeMask() error {
	hot := f.list.hotPixels()
	if f.list.HotFile == "" || hot.changes == f.hotChanges {
		return nil
	}
	file, err := hot.file()
	if err == nil {
		err = outfile.WriteWhole(f.list.HotFile, file)
	}
	if err == nil {
		f.hotChanges = hot.changes
	}
	return err
}

// discard leaves earlier files as they were, for a run that failed before its first record.
func (f *summaryFiles) discard() { f.discarded = true }

func (f *summaryFiles) Close() error {
	close(f.due)
	<-f.done
	// As with results, a run of no frames leaves a summary, but not in place of another.
	if _, absent := os.Stat(f.list.SummaryFile); f.discarded || absent == nil && !f.list.Began(1) {
		return nil
	}
	err := f.write()
	if f.list.HotFile != "" && f.hotChanges > 0 {
		f.list.tally.wrote("hot mask", f.list.HotFile)
	} else if f.list.HotFile != "" && err == nil {
		f.list.Console.Notify(f.list.HotFile + " is not written, since no series had enough frames to tell hot pixels from spots")
	}
	return err
}
