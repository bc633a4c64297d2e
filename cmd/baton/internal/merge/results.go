package merge

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

// maxRecords is far more than a frame has in any list. A damaged count must not ask for all memory.
const maxRecords = 1 << 22

type resultsInput struct {
	*nexus.Reader
	path  string
	index crystal.Index
	row   int

	// err is the first, after which every number is 0.
	err error

	frames, renumbered                           *nexus.Column
	lattices, reflections                        storedList
	basis, wavelength                            *nexus.Column
	hkl, lattice, intensity, sigma, polarisation *nexus.Column
}

// A storedList says which records are each frame's.
type storedList struct {
	path         string
	first, count *nexus.Column
}

func openResults(path string) (input, error) {
	reader, err := nexus.Open(path)
	if err != nil {
		return nil, err
	}
	r := &resultsInput{Reader: reader, path: path}
	if err := r.begin(); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return r, nil
}

func (r *resultsInput) begin() error {
	versions, err := r.Settings()
	if err != nil {
		return err
	}
	integrates, indexes := false, make([]crystal.Index, len(versions))
	for i, text := range versions {
		var settings struct {
			Index     []crystal.Index
			Integrate []struct{}
		}
		if err := toml.Unmarshal([]byte(text), &settings); err != nil {
			return fmt.Errorf("%s: its settings cannot be read: %w", r.path, err)
		}
		if integrates = integrates || settings.Integrate != nil; len(settings.Index) > 0 {
			indexes[i], r.index = settings.Index[0], settings.Index[0]
		}
	}
	if !integrates {
		return fmt.Errorf("%s holds no reflections: write it with --integrate", r.path)
	}
	if r.lattices, r.reflections = r.list("lattices"), r.list("reflections"); r.reflections.path == "" || r.lattices.path == "" {
		return r.err // no frame was indexed
	}
	if r.frames = r.column("frames/frame", 1); len(versions) > 1 && r.Has("frames/settings") {
		r.chooseIndex(indexes)
	}
	if r.Has("frames/renumbered") {
		r.renumbered = r.column("frames/renumbered", 1)
	}
	if r.Has(r.reflections.path + "/hkl") {
		lattices, reflections := r.lattices.path+"/", r.reflections.path+"/"
		r.basis, r.wavelength = r.column(lattices+"basis", 9), r.column(lattices+"wavelength", 1)
		r.hkl, r.lattice = r.column(reflections+"hkl", 3), r.column(reflections+"lattice", 1)
		r.intensity, r.sigma, r.polarisation = r.column(reflections+"intensity", 1), r.column(reflections+"sigma", 1), r.column(reflections+"polarisation", 1)
	}
	return r.err
}

// chooseIndex takes the settings of the first indexed frame, since a live run may find or be given its cell on the way.
func (r *resultsInput) chooseIndex(indexes []crystal.Index) {
	names, err := r.Names("process")
	r.note(err)
	numbers := []int{0}
	for _, name := range names {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, "settings_")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	versions, chosen := r.column("frames/settings", 1), false
	for row := 0; r.err == nil && row < r.frames.Len(); row++ {
		at, known := slices.BinarySearch(numbers, int(r.number(versions, row)))
		switch {
		case !known || at >= len(indexes) || r.number(r.lattices.count, row) <= 0:
		case !chosen:
			r.index, chosen = indexes[at], true
		case indexes[at].SpaceGroup != r.index.SpaceGroup:
			r.note(fmt.Errorf("%s: its frames were indexed in %s and then, from row %d, in %s, and cannot be merged as one",
				r.path, r.index.SpaceGroup, row, indexes[at].SpaceGroup))
		}
	}
}

// list finds one by its name, since a pipeline file may call its nodes anything.
func (r *resultsInput) list(name string) storedList {
	nodes, err := r.Names("results")
	r.note(err)
	at := slices.IndexFunc(nodes, func(node string) bool { return r.Has("results/" + node + "/" + name + ".first") })
	if at < 0 {
		return storedList{}
	}
	path := "results/" + nodes[at] + "/" + name
	return storedList{path, r.column(path+".first", 1), r.column(path+".count", 1)}
}

func (r *resultsInput) note(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *resultsInput) column(path string, width int) *nexus.Column {
	column, err := r.Column(path, width)
	r.note(err)
	return column
}

func (r *resultsInput) numbers(column *nexus.Column, row int) (numbers [9]float64) {
	if r.err == nil {
		values, err := column.Row(row)
		copy(numbers[:], values)
		r.err = err
	}
	return numbers
}

func (r *resultsInput) number(column *nexus.Column, row int) float64 {
	return r.numbers(column, row)[0]
}

// records returns the range of the present frame's.
func (r *resultsInput) records(list storedList) (first, end int) {
	start, count := r.number(list.first, r.row), r.number(list.count, r.row)
	if !(count <= maxRecords) {
		r.note(fmt.Errorf("%s: row %d of /entry/%s.count is %g, which cannot be", r.path, r.row, list.path, count))
	}
	if count <= 0 || r.err != nil {
		return 0, 0
	}
	return int(start), int(start + count)
}

func (r *resultsInput) indexed() crystal.Index { return r.index }

func (r *resultsInput) summed() bool { return r.Has("frames/summed") }

func (r *resultsInput) next() (frame int, crystals []crystal.Crystal, err error) {
	for ; len(crystals) == 0 && r.err == nil; r.row++ {
		if r.hkl == nil || r.row >= r.frames.Len() {
			return 0, nil, io.EOF
		}
		var lattices []crystal.Lattice
		for row, end := r.records(r.lattices); row < end && r.err == nil; row++ {
			b := r.numbers(r.basis, row)
			lattices = append(lattices, crystal.Lattice{Basis: symmetry.Basis{[3]float64(b[:]), [3]float64(b[3:]), [3]float64(b[6:])}, Wavelength: r.number(r.wavelength, row)})
		}
		var reflections []crystal.Reflection
		for row, end := r.records(r.reflections); row < end && r.err == nil; row++ {
			hkl := r.numbers(r.hkl, row)
			reflections = append(reflections, crystal.Reflection{
				HKL: symmetry.Miller{int32(hkl[0]), int32(hkl[1]), int32(hkl[2])}, Lattice: int32(r.number(r.lattice, row)),
				Intensity: float32(r.number(r.intensity, row)), Sigma: float32(r.number(r.sigma, row)), Polarisation: float32(r.number(r.polarisation, row)),
			})
		}
		frame, crystals = int(r.number(r.frames, r.row)), Crystals(lattices, reflections)
		if r.renumbered != nil {
			frame += int(r.number(r.renumbered, r.row))
		}
	}
	return frame, crystals, r.err
}
