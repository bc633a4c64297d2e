package series

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/natural"
	"github.com/pixelbaton/baton/messages"
)

const digits = "0123456789"

// expand turns folders and patterns into files.
func (in *inputs) expand(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return errors.New("no input is given")
	}
	for i, name := range names {
		files, err := in.filesOf(name)
		if i == len(names)-1 && in.options.Follow > 0 && errors.Is(err, os.ErrNotExist) {
			if _, stopped := input.Wait(ctx, in.options.Follow, func() bool {
				files, err = in.filesOf(name)
				return err == nil
			}); stopped != nil {
				return stopped
			}
		}
		if errors.Is(err, os.ErrNotExist) {
			files = in.unusualFrames(name)
		}
		if files == nil {
			return err
		}
		in.names = append(in.names, files...)
	}
	return nil
}

func (in *inputs) filesOf(name string) ([]string, error) {
	file, _ := input.SplitPath(name, in.options.Root)
	info, err := input.Stat(file, in.options.Root)
	switch {
	case err == nil && !info.IsDir():
		return []string{name}, nil
	case err == nil:
		return in.framesIn(file)
	case !errors.Is(err, os.ErrNotExist) || !strings.ContainsAny(filepath.Base(name), "*?[#"):
		return nil, err
	}
	pattern := strings.ReplaceAll(filepath.Base(name), "#", "[0-9]")
	files, err := list(filepath.Dir(name), in.options.Root, func(name string) bool {
		matches, _ := filepath.Match(pattern, name)
		return matches
	})
	if err == nil && files == nil {
		err = nothingYet("no file matches " + name)
	}
	return files, err
}

// inFolder takes a folder's masters, or else its images, or else its other HDF5 files.
func (in *inputs) inFolder(folder string) ([]string, error) {
	suffix := func(suffixes ...string) func(string) bool {
		return func(name string) bool {
			return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(strings.ToLower(name), s) })
		}
	}
	for _, accept := range []func(string) bool{suffix("master.h5"), suffix(".nxs"), isImageName, suffix(".h5", ".hdf5")} {
		if files, err := list(folder, in.options.Root, accept); err != nil || files != nil {
			return files, err
		}
	}
	return nil, nothingYet("the folder " + folder + " has no HDF5, CBF or TIFF file, and no EDF or SMV frames")
}

// A nothingYet is the error of a folder or pattern with no file, which is worth waiting for.
type nothingYet string

func (e nothingYet) Error() string        { return string(e) }
func (e nothingYet) Is(target error) bool { return target == os.ErrNotExist }

// list returns the files of a folder whose names are accepted, in natural order. It leaves out
// hidden ones, which are partial copies or macOS's resource forks.
func list(folder string, root string, accept func(name string) bool) (files []string, err error) {
	if _, err := input.Stat(folder, root); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", messages.ErrMissing, err)
	}
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && !strings.HasPrefix(name, ".") && accept(name) {
			files = append(files, filepath.Join(folder, name))
		}
	}
	slices.SortFunc(files, natural.Compare)
	return files, nil
}

// numbered splits a file's name round the last number before its extensions.
func numbered(name string) (prefix, number, suffix string) {
	end := strings.LastIndexAny(strings.TrimSuffix(name, ".bz2"), digits) + 1
	if end <= len(name)-len(filepath.Base(name)) {
		return name, "", ""
	}
	prefix = strings.TrimRight(name[:end], digits)
	return prefix, name[len(prefix):end], name[end:]
}
