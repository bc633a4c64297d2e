package merge

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

// A Target says which files a merge writes, and how they are to be indexed.
type Target struct {
	Path string

	// Groups, if set, name the sets that frames belong to in turn. Each gets its own file.
	Groups []string

	// Reference, if set, is an MTZ file.
	Reference string
}

var groupName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.+-]*$`)

// ParseGroups reads names with commas between. A name may come again, as in light,dark,dark.
func ParseGroups(text string) (names []string, err error) {
	if text == "" {
		return nil, nil
	}
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); !groupName.MatchString(name) {
			return nil, fmt.Errorf("%q cannot be part of a file's name: want letters and digits, as in light,dark", name)
		}
		names = append(names, name)
	}
	switch distinct := len(Target{Groups: names}.sets()); {
	case distinct < 2:
		return nil, fmt.Errorf("%q names one group: want two or more, as in light,dark", text)
	case distinct > crystal.MaxMergeGroups:
		return nil, fmt.Errorf("it names %d groups, and the most is %d", distinct, crystal.MaxMergeGroups)
	}
	return names, nil
}

// sets gives each group's name once. With no groups there is one set, which has none.
func (t Target) sets() (names []string) {
	for _, name := range t.Groups {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return []string{""}
	}
	return names
}

func (t Target) pathOf(set string) string {
	if set == "" {
		return t.Path
	}
	extension := filepath.Ext(t.Path)
	return strings.TrimSuffix(t.Path, extension) + "_" + set + extension
}

// Check refuses files that could not be written, or that must not be.
func (t Target) Check(inputs []string) error {
	if t.Reference != "" {
		inputs = append(slices.Clip(inputs), t.Reference)
	}
	read := outfile.NewInputs(inputs)
	for _, set := range t.sets() {
		path := t.pathOf(set)
		if err := read.Check(path); err != nil {
			return err
		}
		if err := checkReplaceable(path); err != nil {
			return err
		}
		if err := outfile.CheckFolder(resolved(path)); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	return nil
}

// CheckReference refuses one of another point group. That needs no cell, which a live run may have yet to find.
func (t Target) CheckReference(spaceGroup string) error {
	if t.Reference == "" {
		return nil
	}
	file, err := mtz.ReadFile(t.Reference)
	if err != nil {
		return err
	}
	if ours, _ := symmetry.GroupOf(spaceGroup, symmetry.Cell{}); ours != nil && ours.PointGroup() != file.Group.PointGroup() {
		return fmt.Errorf("%s: the reference is in %s, of point group %s, and %s is of point group %s",
			t.Reference, file.Group.Symbol, file.Group.PointGroup(), spaceGroup, ours.PointGroup())
	}
	return nil
}

func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	const magic = "MTZ "
	if info.Mode().IsRegular() && (info.Size() == 0 || startOf(path, len(magic)) == magic) {
		return nil
	}
	return fmt.Errorf("%s exists and is no MTZ file, so it is not overwritten", path)
}

// startOf returns as many of a file's first bytes as can be read.
func startOf(path string, size int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }() // it was only read
	start := make([]byte, size)
	size, _ = io.ReadFull(file, start)
	return string(start[:size])
}

// resolved lets a link to an earlier file stay a link.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// writeAll replaces no file until all are safe. It passes over those that are nil.
func writeAll(paths []string, files []*mtz.File) error {
	drafts := make([]string, len(files))
	defer func() {
		for _, draft := range drafts {
			_ = os.Remove(draft) // most have been renamed
		}
	}()
	for i, file := range files {
		if file == nil {
			continue
		}
		if err := checkReplaceable(paths[i]); err != nil { // a run can be long
			return err
		}
		draft, err := outfile.NewDraft(resolved(paths[i]))
		if err == nil {
			drafts[i] = draft.Name()
			err = errors.Join(mtz.Write(draft, file), draft.Sync(), draft.Close())
		}
		if err != nil {
			return writeError(paths[i], err)
		}
	}
	for i, draft := range drafts {
		if draft == "" {
			continue
		}
		if err := os.Rename(draft, resolved(paths[i])); err != nil {
			return writeError(paths[i], errors.Unwrap(err))
		}
	}
	return nil
}

func writeError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the draft's name would only confuse
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
