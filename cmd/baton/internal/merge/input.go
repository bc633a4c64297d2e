package merge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/internal/outfile"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

// An input is a file of crystals.
type input interface {
	// indexed returns as much as the file records of how they were indexed.
	indexed() crystal.Index

	// summed reports whether it says that its frames are sums.
	summed() bool

	// next returns those of a frame that has some, or io.EOF after the last of a file that is whole.
	next() (frame int, crystals []crystal.Crystal, err error)

	io.Closer
}

// Inputs are results files and CrystFEL streams. One at a time is open, so there may be thousands.
type Inputs struct {
	Paths []string

	// Polarisation is the beam's, for streams, which do not record it.
	Polarisation float64
}

// Check refuses a file that is absent or named twice.
func (in Inputs) Check() error {
	names := map[outfile.FileID]string{}
	for _, path := range in.Paths {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file: name results files or streams", path)
		}
		if first, twice := names[outfile.IDOf(info)]; twice {
			return fmt.Errorf("%s and %s are one file, whose crystals would count twice", first, path)
		}
		names[outfile.IDOf(info)] = path
	}
	return nil
}

func (in Inputs) open(path string) (input, error) {
	switch start := startOf(path, 8); {
	case strings.HasPrefix(start, "\x89HDF"):
		return openResults(path)
	case strings.HasPrefix(start, "MTZ "):
		return nil, fmt.Errorf("%s is merged already: name the results files or streams that it was made from", path)
	}
	return openStream(path, in.Polarisation)
}

// ErrGroupsOfSums refuses what would mix the groups.
var ErrGroupsOfSums = errors.New("--merge-groups takes single frames in turn, so it cannot take sums")

// ErrUnknown is wrapped by the error for a cell or space group that the inputs do not settle.
var ErrUnknown = errors.New("the inputs")

// Complete fills in what is not given from what the inputs record. Results files count before streams, which
// have no space group. It fails if no input can be read.
func (in Inputs) Complete(given crystal.Index) (crystal.Index, error) {
	var first crystal.Index
	var firstPath string
	var failures []error
	for _, path := range in.Paths {
		file, err := in.open(path)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		index := file.indexed()
		_ = file.Close() // it was only read
		if index.LatticeOnly {
			index.SpaceGroup = ""
		}
		switch {
		case !hasCell(index):
		case !hasCell(first) || first.SpaceGroup == "" && index.SpaceGroup != "":
			first, firstPath = index, path
		case given.SpaceGroup == "" && index.SpaceGroup != "" && numberOf(index) != numberOf(first):
			return given, fmt.Errorf("%w differ: %s was indexed in %s and %s in %s, so give --space-group", ErrUnknown, firstPath, first.SpaceGroup, path, index.SpaceGroup)
		}
	}
	if hasCell(given) {
		first.Cell = given.Cell
	}
	if given.SpaceGroup != "" {
		first.SpaceGroup = given.SpaceGroup
	}
	if given.LengthTolerance != 0 {
		first.LengthTolerance, first.AngleTolerance = given.LengthTolerance, given.AngleTolerance
	}
	switch {
	case len(failures) == len(in.Paths):
		return first, errors.Join(failures...)
	case !hasCell(first):
		return first, errors.Join(append(failures, fmt.Errorf("%w record no cell: give --cell", ErrUnknown))...)
	case first.SpaceGroup == "":
		return first, errors.Join(append(failures, fmt.Errorf("%w record no space group, as a stream or a cell that was found has only the lattice: give --space-group", ErrUnknown))...)
	}
	return first, nil
}

func hasCell(index crystal.Index) bool { return index.Cell.A != 0 }

// numberOf lets two spellings of a space group be equal.
func numberOf(index crystal.Index) int {
	group, err := symmetry.GroupOf(index.SpaceGroup, index.Cell)
	if err != nil {
		return 0
	}
	return group.Number
}

// Feed gives a job every crystal that can be read, until the context ends, and says what is amiss. An error is the job's.
func (in Inputs) Feed(ctx context.Context, job *Job, notify func(string)) (whole bool, err error) {
	whole = true
	var repeats repeats
	for _, path := range in.Paths {
		file, damage := in.open(path)
		if damage == nil {
			if file.summed() && len(job.target.Groups) > 0 {
				return false, errors.Join(fmt.Errorf("%s: %w", path, ErrGroupsOfSums), file.Close())
			}
			damage, err = feed(ctx, file, job, &repeats)
			_ = file.Close() // it was only read
		}
		if damage != nil {
			whole = false
			notify(damage.Error())
		}
		if err != nil || ctx.Err() != nil {
			break
		}
	}
	if repeats.count > 0 {
		notify(fmt.Sprintf("the inputs repeat at least %s, as a run's results and its stream would, which flatters every figure", spell.Count(repeats.count, "crystal")))
	}
	return whole, err
}

func feed(ctx context.Context, file input, job *Job, repeats *repeats) (damage, err error) {
	for err == nil && ctx.Err() == nil {
		frame, crystals, damage := file.next()
		if damage == io.EOF { //nolint:errorlint // a wrapped one is damage
			break
		} else if damage != nil {
			return damage, nil
		}
		repeats.add(crystals)
		err = job.Add(frame, crystals)
	}
	return nil, err
}

// repeats counts the crystals that have the very reflections of an earlier one.
type repeats struct {
	seen  map[uint64]struct{}
	count int
}

func (r *repeats) add(crystals []crystal.Crystal) {
	if r.seen == nil {
		r.seen = map[uint64]struct{}{}
	}
	for _, c := range crystals {
		const fewest, mixer = 20, 0x9e3779b97f4a7c15
		if len(c.Reflections) < fewest {
			continue
		}
		var key uint64 // of what all but always survives a stream's rounding
		for _, reflection := range c.Reflections {
			for _, index := range reflection.HKL {
				key = (key + uint64(index)) * mixer
			}
			if reflection.Intensity > 2*reflection.Sigma {
				key++
			}
		}
		if _, seen := r.seen[key]; seen {
			r.count++
		}
		r.seen[key] = struct{}{}
	}
}
