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

	// stem is what open returned last.
	stem string

	// warning says how the latest series' file departs from its plan.
	warning string
}

// open returns the name that the series' files get, which is another if this one has been taken meanwhile, or none.
func (n *namedResults) open(name string) string {
	if n.warning = ""; name == "" {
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
		n.file, n.warning = nil, fmt.Sprintf("the series %s has no files of its own: %v", name, err)
		o.Console.Notify(n.warning)
		return ""
	} else if free != name {
		n.warning = fmt.Sprintf("the name %s has been taken, so the series' files are called %s", name, free)
		o.Console.Notify(n.warning)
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
	if later := n.file.later; later != nil {
		n.warning = fmt.Sprintf("new settings have parted the series' results, which go on in %s up to %s", later[0], later[len(later)-1])
	}
	if n.file = nil; err != nil {
		n.warning = fmt.Sprintf("the series' own results file is not whole: %v", err)
		n.outputs.Console.Notify(n.warning)
	}
}

func (n *namedResults) Close() error {
	n.finish(nil)
	return nil
}
