package imaging

import (
	"context"
	"errors"
	"image"
	"path/filepath"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
)

// Load gives the first picture of a file with each batch, for a node that takes two. It reads on the CPU,
// and only the tile that is needed. An editor takes a [modules.Constant] in its place.
type Load struct {
	File *File `toml:"file" type:"path" help:"A PNG, JPEG, TIFF or .npy file."`
}

// A File is a picture that is read as it is needed.
type File struct {
	name string
	page *picture.Page
}

// OpenFile reads a file's header.
func OpenFile(name string) (*File, error) {
	f := &File{}
	return f, f.UnmarshalText([]byte(name))
}

// UnmarshalText opens the file of a name.
func (f *File) UnmarshalText(name []byte) (err error) {
	f.name = string(name)
	f.page, err = picture.OpenPage(f.name)
	return err
}

// UnmarshalUnder is UnmarshalText for a name that must lead to a file within a root folder.
func (f *File) UnmarshalUnder(root, name string) error {
	if !filepath.IsAbs(name) {
		name = filepath.Join(root, name)
	}
	if err := formats.Confine(name, root); err != nil {
		return err
	}
	return f.UnmarshalText([]byte(name))
}

// MarshalText returns the name.
func (f *File) MarshalText() ([]byte, error) { return []byte(f.name), nil }

// Path returns the name as it holds in any folder.
func (f *File) Path() (string, error) { return filepath.Abs(f.name) }

// Validate implements a module's optional method.
func (l Load) Validate() error {
	if l.File == nil || l.File.page == nil {
		return errors.New(`needs a file, as in: file = "dark.tif"`)
	}
	return nil
}

// Traits implements a module's optional method.
func (Load) Traits() modules.Traits { return modules.Traits{Root: true, Tiles: true} }

// Output implements [modules.Module].
func (l Load) Output([]modules.Image) (modules.Image, error) {
	if err := l.Validate(); err != nil {
		return modules.Image{}, err
	}
	return l.File.page.Image, nil
}

// Plan implements [modules.Module].
func (l Load) Plan(step *modules.Step) error {
	step.Launch(loadKernel, loading{l.File.page, step.Output.Region}, step.Output)
	return nil
}

type loading struct {
	page   *picture.Page
	region image.Rectangle
}

var loadKernel = &kernels.Kernel{Name: "load", Go: func(call kernels.Call) error {
	l := call.Params.(loading)
	return l.page.Read(context.Background(), l.region, call.Buffers[0])
}}
