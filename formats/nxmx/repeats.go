package nxmx

import (
	"cmp"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/outfile"
)

// Repeats reports which data sets give only stored frames that the rest give too, as a second master
// of one run does, or a data file beside its master. They must have been opened with one Root.
func Repeats(datasets []*Dataset) []bool {
	files, users := make([]map[outfile.FileID]bool, len(datasets)), map[outfile.FileID]int{}
	repeats, bare := make([]bool, len(datasets)), map[outfile.FileID]bool{}
	for i, d := range datasets {
		// A master with no data to go by is a repeat only of itself.
		if info, err := input.Stat(d.name, d.options.Root); err == nil && !d.hasData() {
			repeats[i], bare[outfile.IDOf(info)] = bare[outfile.IDOf(info)], true
			continue
		}
		files[i] = map[outfile.FileID]bool{}
		for _, name := range d.Files() {
			if info, err := input.Stat(name, d.options.Root); err == nil && !files[i][outfile.IDOf(info)] {
				files[i][outfile.IDOf(info)] = true
				users[outfile.IDOf(info)]++
			}
		}
	}
	// Only those that share a file are worth opening all their data files for.
	var sharing []int
	for i := range datasets {
		for id := range files[i] {
			if users[id] > 1 {
				sharing = append(sharing, i)
				break
			}
		}
	}
	if sharing == nil {
		return repeats
	}
	// Of equal ones, that which refers to the other knows more.
	slices.SortStableFunc(sharing, func(i, j int) int {
		return cmp.Or(cmp.Compare(len(files[j]), len(files[i])), cmp.Compare(datasets[j].Total(), datasets[i].Total()))
	})
	stacks := make([][]h5data.Ref, len(sharing))
	for at, i := range sharing {
		stacks[at] = datasets[i].initial.links
	}
	for at, repeat := range h5data.Repeats(datasets[0].options.Root, stacks) {
		repeats[sharing[at]] = repeat
	}
	return repeats
}
