package frames

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/crystfel"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

// A crystFELFile gives each frame that is OK a chunk of a stream.
type crystFELFile struct {
	file    *streamFile
	writer  *crystfel.StreamWriter
	outputs *Outputs

	// wanted says that the run leaves a stream even if it has no chunk. With no record, it replaces none.
	wanted bool

	// header is the last that was written, if started. version is that of its settings.
	header  crystfel.Header
	started bool
	version int
	warned  bool
	leftOut bool

	// setup is that of the last origin.
	last  Origin
	setup *geometry.Setup

	// These are used again for each frame.
	chunk       crystfel.Chunk
	reflections []crystfel.Reflection
}

func newCrystFELFile(path string, o *Outputs) (output, error) {
	file, err := claimStream(path, o.Results.Inputs)
	if err != nil {
		return nil, err
	}
	return &crystFELFile{file: file, writer: crystfel.NewStreamWriter(file), outputs: o, wanted: file.made}, nil
}

func (f *crystFELFile) add(r *Record) error {
	if f.wanted = true; r.EndsSeries || r.Err != nil {
		return nil
	}
	origin := r.Origin
	if origin.File = ""; origin != f.last || f.setup == nil {
		f.last, f.setup = origin, origin.place()
	}
	if f.setup == nil || f.setup.Beam.Wavelength == 0 {
		if !f.leftOut { // a live run goes on, since its geometry can be mended
			f.outputs.Console.Notify(fmt.Sprintf("%s leaves out frames with no geometry or no wavelength, from frame %d of %s; %s",
				f.file.path, r.Frame, r.Origin.File, geometryAdvice))
		}
		f.leftOut = true
		return nil
	}
	place := placeOf(r)
	if err := f.keepHeaderTrue(r, place); err != nil {
		return err
	}
	found, _ := baton.Value[detector.SpotList](r.Result)
	f.chunk = crystfel.Chunk{
		File: place.File, Event: eventOf(r, place), Serial: int64(r.Frame+r.renumbered()) + 1, Hit: found.Hit, Wavelength: f.setup.Beam.Wavelength,
		Peaks: f.chunk.Peaks[:0], Crystals: f.chunk.Crystals[:0],
	}
	for _, spot := range found.Spots {
		f.chunk.Peaks = append(f.chunk.Peaks, crystfel.Peak{X: spot.X, Y: spot.Y, Resolution: spot.Resolution, Intensity: float64(spot.Intensity)})
	}
	f.addCrystals(r.Result)
	return f.writer.Write(&f.chunk)
}

func (f *crystFELFile) addCrystals(result *baton.Result) {
	const profileSpreads = 2 // nearly all the points that gave spots lie within so many
	indexing, _ := baton.Value[crystal.Indexing](result)
	integration, _ := baton.Value[crystal.Integration](result)
	all := slices.Grow(f.reflections[:0], len(integration.Reflections))
	for number, l := range indexing.Lattices {
		first := len(all)
		for i := range integration.Reflections {
			if r := &integration.Reflections[i]; int(r.Lattice) == number {
				all = append(all, crystfel.Reflection{HKL: r.HKL, Intensity: r.Intensity, Sigma: r.Sigma, Peak: r.Peak, Background: r.Background, X: r.X, Y: r.Y})
			}
		}
		f.chunk.Crystals = append(f.chunk.Crystals, crystfel.Crystal{
			Basis: l.Basis, Centring: l.Centring, ProfileRadius: profileSpreads * l.Spread, Resolution: l.Resolution,
			Shift: geometry.Vector{X: l.Shift[0], Y: l.Shift[1], Z: l.Shift[2]}, Reflections: all[first:],
		})
	}
	f.reflections = all
}

// placeOf gives a sum the place of its first frame, and a live frame the address of its stream.
func placeOf(r *Record) frame.Place {
	if meta, ok := r.Input.Meta.(*frame.Meta); ok && meta.Place.File != "" {
		return meta.Place.After(r.Index)
	}
	return frame.Place{File: r.Origin.File}
}

// eventOf names a live frame by its series, its number and any channel.
func eventOf(r *Record, place frame.Place) string {
	if r.Origin.Series != "" {
		return strings.TrimSuffix(fmt.Sprintf("%s/%s", r.Origin.Series, r.Origin.Channel), "/") + "//" + strconv.Itoa(r.Frame)
	}
	var parts []string
	for _, index := range place.Indices() {
		parts = append(parts, strconv.Itoa(index))
	}
	return "//" + strings.Join(parts, "/")
}

// keepHeaderTrue writes one before the first chunk, and whenever the last does not describe a frame.
func (f *crystFELFile) keepHeaderTrue(r *Record, place frame.Place) error {
	moved := f.started && f.setup != f.header.Setup && !slices.Equal(f.setup.Panels, f.header.Setup.Panels)
	if f.started && r.Settings.Version != f.version {
		// Most settings are in no header.
		if next := f.headerOf(r.Settings); next.Cell == f.header.Cell && next.Gain == f.header.Gain && symbolOf(next.Group) == symbolOf(f.header.Group) &&
			r.Origin.Limit == f.header.Saturation {
			f.version = r.Settings.Version
		}
	}
	if f.started && !moved && r.Settings.Version == f.version && place.Dataset == f.header.Data {
		f.header.Setup = f.setup
		return nil
	}
	if moved && !f.warned {
		f.warned = true
		f.outputs.Console.Notify(fmt.Sprintf("%s has a new geometry from %s on, and CrystFEL's tools read only the first", f.file.path, r.Origin.File))
	}
	f.header, f.version, f.started = f.headerOf(r.Settings), r.Settings.Version, true
	f.header.Setup, f.header.Saturation, f.header.Data = f.setup, r.Origin.Limit, place.Dataset
	if place.Dataset != "" {
		f.header.Leading = len(place.Shape)
	}
	return f.writer.WriteHeader(f.header)
}

func symbolOf(group *symmetry.Group) string { return cmp.Or(group, &symmetry.Group{}).Symbol }

// headerOf takes the cell from settings that have changed, as they do when a live run has settled it.
func (f *crystFELFile) headerOf(settings baton.Settings) crystfel.Header {
	graph := f.outputs.Graph
	if settings.Version > 0 {
		graph = settings.Graph
	}
	index, _ := find[crystal.Index](graph)
	integrate, _ := find[crystal.Integrate](graph)
	group, _ := symmetry.GroupOf(index.SpaceGroup, index.Cell) // the module refuses a wrong one
	command := cmp.Or(strings.Join(f.outputs.Results.Command, " "), "baton")
	return crystfel.Header{Program: "Baton", Command: command, Gain: integrate.Gain, Cell: index.Cell, Group: group}
}

// discard leaves an earlier stream as it was, for a run that failed before its first record.
func (f *crystFELFile) discard() { f.wanted = false }

func (f *crystFELFile) Close() (err error) {
	if f.wanted && !f.started {
		err = f.writer.WriteHeader(f.headerOf(baton.Settings{}))
	}
	return cmp.Or(err, f.file.Close())
}
