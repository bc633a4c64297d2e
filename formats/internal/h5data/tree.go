// Package h5data reads two-dimensional planes out of HDF5 data sets. It follows links and virtual
// data sets itself, because libhdf5 opens namesakes in the current folder and reads absent data as
// zeros, and it reads and decodes chunks without the library's lock.
//
// Its errors name the file, and wrap messages.ErrMissing, messages.ErrDamaged or errors.ErrUnsupported.
package h5data

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/chunkindex"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/messages"
)

// ErrNoSuchName is wrapped by the error for a name that a file lacks, as opposed to a dangling link.
var ErrNoSuchName = errors.New("has no")

// maxLinks bounds the links followed for one path, and the depth of virtual data sets.
const maxLinks = 16

// A Ref names an object. File is as the file From spells it, or as the user did if From is empty.
type Ref struct {
	From, File, Path string
}

// Candidates lists where the file may be: at an absolute path, or beside the file that names it.
// The current folder is never among them.
func (r Ref) Candidates() []string {
	if r.From == "" {
		return []string{r.File}
	}
	var names []string
	name := r.File
	if filepath.IsAbs(name) { // if it is not there, the data set was moved as a whole
		names, name = append(names, name), filepath.Base(name)
	}
	names = append(names, filepath.Join(filepath.Dir(r.From), name))
	if target, err := filepath.EvalSymlinks(r.From); err == nil {
		names = append(names, filepath.Join(filepath.Dir(target), name))
	}
	return slices.Compact(names)
}

// A Tree holds the files that it opens while it follows links, until Close.
type Tree struct {
	// Root, if set, is the folder that files must lie under.
	Root string

	files map[string]*treeFile
	depth int
}

type treeFile struct {
	*hdf5.File
	name  string
	raw   *os.File
	info  fs.FileInfo
	super chunkindex.Superblock
}

// Close closes the files. Arrays stay valid, nodes do not.
func (t *Tree) Close() {
	for _, f := range t.files {
		_ = f.Close() // nothing was written
		_ = f.raw.Close()
	}
	t.files = nil
}

// Files lists the files that are open.
func (t *Tree) Files() (names []string) {
	for name := range t.files {
		names = append(names, name)
	}
	return names
}

func (t *Tree) open(ref Ref) (*treeFile, error) {
	var first error
	for _, name := range ref.Candidates() {
		if f := t.files[name]; f != nil {
			return f, nil
		}
		raw, info, err := input.Open(name, t.Root)
		if err != nil {
			first = cmp.Or(first, err)
			continue
		}
		f := &treeFile{name: name, raw: raw, info: info}
		if err := f.load(); err != nil {
			_ = raw.Close()
			return nil, err
		}
		if t.files == nil {
			t.files = map[string]*treeFile{}
		}
		t.files[name] = f
		return f, nil
	}
	return nil, first
}

func (f *treeFile) load() (err error) {
	if _, err := hdf5.Version(); err != nil {
		return err
	}
	if f.super, err = chunkindex.ReadSuperblock(f.raw, f.info.Size()); err != nil {
		return blame(f.name, err)
	}
	if f.super.Writing && f.super.Guarded && !f.super.SWMR {
		return f.fault(errors.New("not in SWMR mode"))
	}
	if f.File, err = hdf5.Open(f.name, hdf5.ReadMode{SWMR: f.super.SWMR, Truncated: f.truncated()}); err != nil {
		return f.fault(err)
	}
	return nil
}

func (f *treeFile) truncated() bool {
	return f.info.Size() < f.super.End && !f.super.SWMR
}

// fault explains a failure to read the file by the state that it is in.
func (f *treeFile) fault(err error) error {
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return input.Unsupported(f.name, err)
	case f.truncated():
		return input.Damaged(f.name, fmt.Errorf("cut short, at %d of %d bytes (%w)", f.info.Size(), f.super.End, err))
	case f.super.Writing:
		return fmt.Errorf("%w: %s: %s (%w)", messages.ErrMissing, f.name, stillWritten, err)
	}
	return input.Damaged(f.name, err)
}

// blame calls a file damaged, unless the cause says that it is sound.
func blame(name string, cause error) error {
	if errors.Is(cause, errors.ErrUnsupported) {
		return input.Unsupported(name, cause)
	}
	return input.Damaged(name, cause)
}

const stillWritten = "a writer holds it open, or never closed it; --follow waits for a writer"

// A Node is a group or data set, by a path with no link on it.
type Node struct {
	tree *Tree
	file *treeFile
	Path string
}

// Warning says if that file is not whole.
func (n Node) Warning() string {
	switch f := n.file; {
	case f.truncated():
		return fmt.Sprintf("%s is cut short, at %d of %d bytes", f.name, f.info.Size(), f.super.End)
	case f.super.Writing:
		return f.name + ": " + stillWritten
	}
	return ""
}

// Find resolves a reference.
func (t *Tree) Find(ref Ref) (Node, error) {
	f, err := t.open(ref)
	if err != nil {
		return Node{}, err
	}
	return Node{t, f, "/"}.Find(ref.Path)
}

// Find resolves a path, which may be relative to the node.
func (n Node) Find(name string) (Node, error) {
	n, names := n.start(name)
	absent := ErrNoSuchName
	for links := 0; len(names) > 0; {
		next := path.Join(n.Path, names[0])
		names = names[1:]
		link, err := n.file.Link(next)
		switch {
		case err != nil:
			return Node{}, n.file.fault(err)
		case link.Kind == hdf5.NoLink:
			return Node{}, fmt.Errorf("%w: %s %w %s", messages.ErrMissing, n.file.name, absent, next)
		case link.Kind == hdf5.HardLink:
			n.Path = next
			continue
		case link.Kind == hdf5.ExternalLink:
			if n.file, err = n.tree.open(Ref{From: n.file.name, File: link.File}); err != nil {
				return Node{}, err
			}
			n.Path = "/"
		}
		if links++; links > maxLinks {
			return Node{}, input.Damaged(n.file.name, fmt.Errorf("the links at %s form a loop", next))
		}
		if len(names) == 0 {
			absent = errors.New("lacks the link's target,")
		}
		var target []string
		n, target = n.start(link.Path)
		names = append(target, names...)
	}
	return n, nil
}

// start returns the node that a path starts from, and the names on it.
func (n Node) start(name string) (Node, []string) {
	if path.IsAbs(name) {
		n.Path = "/"
	}
	return n, slices.DeleteFunc(strings.Split(name, "/"), func(name string) bool { return name == "" || name == "." })
}

// Child returns a reference to a name in a group, and opens no file.
func (n Node) Child(name string) Ref {
	name = path.Join(n.Path, name)
	if link, err := n.file.Link(name); err == nil && link.Kind == hdf5.ExternalLink {
		return Ref{From: n.file.name, File: link.File, Path: link.Path}
	}
	return Ref{File: n.file.name, Path: name}
}

// Ref returns a reference to the node.
func (n Node) Ref() Ref {
	return Ref{File: n.file.name, Path: n.Path}
}

func (n Node) id() objectID {
	header, _ := n.file.Header(n.Path) // whatever reads the node will meet the same fault
	return objectID{outfile.IDOf(n.file.info), header}
}

// Is reports whether two nodes are one object.
func (n Node) Is(other Node) bool { return n.id() == other.id() }

// HasWriter reports whether a writer holds the node's file, or never closed it.
func (n Node) HasWriter() bool { return n.file.super.Writing }

// MayGrow reports whether the node is a data set that a writer could extend.
func (n Node) MayGrow() bool {
	d, err := n.file.dataset(n.Path)
	return err == nil && !slices.Equal(d.Dims, d.MaxDims)
}

// Names lists a group, sorted. A data set has no names.
func (n Node) Names() (names []string, err error) {
	group, err := n.file.IsGroup(n.Path)
	if group && err == nil {
		names, err = n.file.Names(n.Path)
	}
	if err != nil {
		return nil, n.file.fault(err)
	}
	return names, nil
}

// IsGroup reports whether the node is a group that can be read.
func (n Node) IsGroup() bool {
	group, err := n.file.IsGroup(n.Path)
	return group && err == nil
}

// Attribute returns an attribute, or an empty value if there is none that can be read.
func (n Node) Attribute(name string) hdf5.Value {
	value, err := n.file.Attribute(n.Path, name)
	if err != nil {
		return hdf5.Value{}
	}
	return value
}

// Value reads a small data set.
func (n Node) Value() (hdf5.Value, error) {
	if n.file.truncated() { // the library would read zeros
		return hdf5.Value{}, n.file.fault(fmt.Errorf("%s cannot be trusted", n.Path))
	}
	value, err := n.file.Value(n.Path)
	// One attribute that is too new hides the others, and a number must not lose its units.
	if _, hidden := n.file.Attribute(n.Path, "units"); err == nil && errors.Is(hidden, hdf5.ErrTooOld) {
		err = hidden
	}
	if err != nil {
		return hdf5.Value{}, n.file.fault(fmt.Errorf("%s: %w", n.Path, err))
	}
	return value, nil
}
