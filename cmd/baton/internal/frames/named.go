package frames

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pixelbaton/baton/cmd/baton/internal/service"
)

// namedResults writes the results of each series that was given a name. A failure costs only that file.
type namedResults struct {
	outputs *Outputs
	file    *resultsFile // of the open series, or nil

	// failure says what went wrong with that of the latest series.
	failure string
}

// open returns the name that the series gets, which is another if this one has been taken meanwhile, or none.
func (n *namedResults) open(name string) string {
	if n.failure = ""; name == "" {
		return ""
	}
	o, free := n.outputs, name
	err := service.CheckName(o.Serving.Root, free)
	for count := 2; errors.Is(err, fs.ErrExist); count++ {
		free = fmt.Sprintf("%s_%d", name, count)
		err = service.CheckName(o.Serving.Root, free)
	}
	if err == nil {
		err = makeFolder(o.Serving.Root, filepath.Dir(free))
	}
	if err == nil {
		n.file, err = newResultsFile(o.namedFile(free, service.ResultsSuffix), o)
	}
	if err != nil {
		o.Console.Notify(fmt.Sprintf("the series goes without its name, %s: %v", name, err))
		n.file = nil
		return ""
	} else if free != name {
		o.Console.Notify(fmt.Sprintf("the name %s has been taken, so the series is called %s", name, free))
	}
	return free
}

func makeFolder(within, folder string) error {
	root, err := os.OpenRoot(within)
	if err != nil {
		return err
	}
	return errors.Join(root.MkdirAll(folder, 0o777), root.Close())
}

// namedFile is empty for a series with no name.
func (o *Outputs) namedFile(name, suffix string) string {
	if name == "" {
		return ""
	}
	return filepath.Join(o.Serving.Root, name+suffix)
}

func (n *namedResults) add(r *Record) error {
	if n.file != nil {
		if err := n.file.add(r); err != nil {
			n.finish(err)
		}
	}
	return nil
}

// finish closes any file, after an error that may be nil.
func (n *namedResults) finish(err error) {
	if n.file == nil {
		return
	}
	if closeErr := n.file.Close(); closeErr != nil {
		err = closeErr
	}
	if n.file = nil; err != nil {
		n.failure = fmt.Sprintf("the series' own results file is not whole: %v", err)
		n.outputs.Console.Notify(n.failure)
	}
}

func (n *namedResults) Close() error {
	n.finish(nil)
	return nil
}
