package nexus

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"

	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/internal/outfile"
)

// claim returns the file at a path, locked against other runs, and makes an empty one if there is none.
func claim(path string, inputs []string) (file *os.File, made bool, err error) {
	if err := outfile.NewInputs(inputs).Check(path); err != nil {
		return nil, false, err
	}
	// Two runs that come at the same instant see each other, and both step back.
	const attempts, backOff = 4, 20 * time.Millisecond
	for range attempts {
		var fresh bool
		if file, fresh, err = openResults(path); err != nil {
			return nil, false, err
		}
		made = made || fresh
		if outfile.Lock(file); !outfile.LockedByAnother(file) && isAt(file, path) {
			return file, made && isEmpty(file), nil
		}
		_ = file.Close() // it was not written
		time.Sleep(rand.N(backOff))
	}
	return nil, false, fmt.Errorf("cannot write %s: another run is writing it", path)
}

// openResults opens a file that may be replaced, or one that another run is writing.
func openResults(path string) (file *os.File, made bool, err error) {
	if file, err = os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o666); !errors.Is(err, fs.ErrExist) {
		return file, true, err
	}
	foreign := fmt.Errorf("%s exists and holds no earlier results, so it is not overwritten", path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false, foreign
	}
	if file, err = os.Open(path); err != nil {
		return nil, false, err
	}
	if !isEmpty(file) && !outfile.LockedByAnother(file) && !holdsResults(path) {
		return nil, false, errors.Join(foreign, file.Close())
	}
	return file, false, nil
}

func holdsResults(path string) bool {
	var tree h5data.Tree
	defer tree.Close()
	root, err := tree.Find(h5data.Ref{File: path, Path: "/"})
	return err == nil && root.Attribute(versionAttribute).Numbers != nil
}

func isEmpty(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Size() == 0
}

func isAt(file *os.File, path string) bool {
	held, err := file.Stat()
	named, namedErr := os.Stat(path)
	return err == nil && namedErr == nil && os.SameFile(held, named)
}
