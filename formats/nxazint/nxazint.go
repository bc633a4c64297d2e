// Package nxazint writes profiles by the NeXus definition NXazint1d. docs/profile-files.md lists the contents.
// Users need it to write such a file from a program of their own.
package nxazint

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"time"

	"github.com/pixelbaton/baton/formats/curve"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/internal/h5file"
	"github.com/pixelbaton/baton/internal/outfile"
)

// The root has an attribute with the version of the layout.
const versionAttribute, formatVersion = "baton_azint", 1

// A Description says how the profiles were measured and made.
type Description struct {
	Names frame.Names

	// Wavelength is in ångström, or 0 if it is unknown.
	Wavelength float64

	// These say which corrections were applied. PolarisationFactor counts only with Polarisation.
	SolidAngle, Polarisation, Monitor bool
	PolarisationFactor                float64

	// Parameters are the settings of the integration.
	Parameters []Parameter
}

// A Parameter's Value is a string, a bool, an int or a float64.
type Parameter struct {
	Name  string
	Value any
}

// axes has the units that the definition allows. parameter is as azint spells them, which GSAS-II asks for.
var axes = map[string]struct{ name, units, parameter string }{
	"q": {"q", "1/angstrom", "q"}, "q_nm": {"q", "1/nm", "q"}, "2theta": {"2theta", "degrees", "2th"},
}

// CheckUnit refuses a profile's unit that the definition has no place for.
func CheckUnit(unit string) error {
	if _, ok := axes[unit]; !ok {
		return fmt.Errorf("NXazint1d has an axis of q or 2θ, and none of %q", unit)
	}
	return nil
}

// CheckPath refuses a path that holds anything but an empty file, or one of this package's.
func CheckPath(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() && (info.Size() == 0 || holdsProfiles(path)) {
		return nil
	}
	return fmt.Errorf("%s exists and holds no earlier profiles, so it is not overwritten", path)
}

func holdsProfiles(path string) bool {
	var tree h5data.Tree
	defer tree.Close()
	root, err := tree.Find(h5data.Ref{File: path, Path: "/"})
	return err == nil && root.Attribute(versionAttribute).Numbers != nil
}

// A Writer makes a file of one profile, with those of the frames that it is the mean of. The file takes its
// name only once it is whole. Every Writer must be finished or discarded.
type Writer struct {
	path, draft string
	file        *h5file.Writer
	description Description

	// frames is nil until one is added.
	frames  *stack[float32]
	numbers *h5file.Table
}

// Create starts a file, unless [CheckPath] refuses.
func Create(path string, description Description) (*Writer, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	draft, err := outfile.NewDraft(path)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	w := &Writer{path: path, draft: draft.Name(), file: h5file.New(draft), description: description}
	w.file.Attribute("/", "NX_class", "NXroot")
	w.file.Attribute("/", "default", "entry")
	w.file.Attribute("/", versionAttribute, int32(formatVersion))
	w.file.Group("/entry", "NXentry")
	w.file.Attribute("/entry", "default", "data")
	return w, nil
}

// AddFrame appends a frame's profile, which has the axis of the first. It keeps none of its memory.
func (w *Writer) AddFrame(number int, profile *curve.Curve) error {
	if w.frames == nil {
		const chunkValues = 16 << 10
		w.frames = newStack[float32](w.file, "/entry/frames", profile, max(chunkValues/max(len(profile.X), 1), 1))
		w.numbers = w.file.Table("/entry/frames/frame", h5file.Shape{Element: int64(0), ChunkRows: 1024})
	}
	w.frames.add(profile)
	w.numbers.Append(1, []int64{int64(number)})
	return w.named(w.file.Err())
}

// Finish writes the profile itself, with a note on the frames in it, and gives the file its name.
// partial says that more frames were to come.
func (w *Writer) Finish(profile *curve.Curve, note string, partial bool) error {
	newStack[float64](w.file, "/entry/data", profile, 1).add(profile)
	w.describe()
	w.describeReduction(profile.Unit, note, partial)
	err := errors.Join(CheckUnit(profile.Unit), w.file.Close())
	if err == nil {
		err = os.Rename(w.draft, w.path)
	}
	if err != nil {
		w.Discard()
	}
	return w.named(err)
}

// Discard leaves the path as it was.
func (w *Writer) Discard() {
	_ = w.file.Abandon()   // nothing of it is kept
	_ = os.Remove(w.draft) // failing that, it stays hidden
}

func (w *Writer) named(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", w.path, err)
	}
	return nil
}

// stored gives a value the type that it has in the file.
func stored(value any) any {
	switch value := value.(type) {
	case bool:
		return map[bool]uint8{true: 1}[value]
	case int:
		return int64(value)
	case float64:
		return value
	}
	return fmt.Sprint(value)
}

func (w *Writer) describe() {
	const keVAngstrom, unknown = 12.398419843320026, "unknown"
	f, d := w.file, w.description
	f.Value("/entry/definition", "NXazint1d")
	f.Value("/entry/solid_angle_applied", stored(d.SolidAngle))
	f.Value("/entry/polarization_applied", stored(d.Polarisation))
	f.Value("/entry/normalization_applied", stored(true)) // each bin is a mean of its pixels
	f.Value("/entry/monitor_applied", stored(d.Monitor))
	f.Group("/entry/instrument", "NXinstrument")
	f.Value("/entry/instrument/name", cmp.Or(d.Names.Instrument, unknown))
	wavelength := cmp.Or(d.Wavelength, math.NaN())
	f.Group("/entry/instrument/monochromator", "NXmonochromator")
	f.Quantity("/entry/instrument/monochromator/wavelength", wavelength, "angstrom")
	f.Quantity("/entry/instrument/monochromator/energy", keVAngstrom/wavelength, "keV")
	f.Group("/entry/instrument/source", "NXsource")
	f.Value("/entry/instrument/source/name", cmp.Or(d.Names.Source, unknown))
	f.Value("/entry/instrument/source/type", unknown)
	f.Value("/entry/instrument/source/probe", "x-ray")
	f.Attribute("/entry/instrument/source/probe", h5file.AssumedAttribute, "Baton does not read the kind of radiation.")
	if d.Names.Sample != "" {
		f.Group("/entry/sample", "NXsample")
		f.Value("/entry/sample/name", d.Names.Sample)
	}
}

func (w *Writer) describeReduction(unit, note string, partial bool) {
	f, version, factor := w.file, "unknown", math.NaN()
	if build, ok := debug.ReadBuildInfo(); ok {
		version = cmp.Or(build.Main.Version, version)
	}
	if w.description.Polarisation {
		factor = w.description.PolarisationFactor
	}
	f.Group("/entry/reduction", "NXprocess")
	f.Value("/entry/reduction/program", "baton")
	f.Value("/entry/reduction/version", version)
	f.Value("/entry/reduction/date", time.Now().Format(time.RFC3339))
	f.Value("/entry/reduction/reference", "Baton's manual: docs/powder.md and docs/profile-files.md")
	f.Value("/entry/reduction/note", note)
	f.Value("/entry/reduction/partial", stored(partial))
	f.Group("/entry/reduction/input", "NXparameters")
	for _, parameter := range w.description.Parameters {
		f.Value("/entry/reduction/input/"+parameter.Name, stored(parameter.Value))
	}
	f.Value("/entry/reduction/input/unit", axes[unit].parameter)
	f.Value("/entry/reduction/input/polarization_factor", factor)
}
