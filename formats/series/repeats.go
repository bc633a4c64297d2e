package series

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/nxmx"
)

// dropRepeats leaves out those of several inputs that would give frames twice, unless they were given
// by name and belong to no master. It returns the HDF5 files that it could open; the others will say
// why in their turn.
func (in *inputs) dropRepeats(ctx context.Context, given []string) map[string]*nxmx.Dataset {
	if len(in.names) == 1 {
		return nil
	}
	opened := map[string]*nxmx.Dataset{}
	var names []string
	var datasets []*nxmx.Dataset
	open := func(accept func(name string) bool) {
		for _, name := range in.names {
			if opened[name] != nil || !accept(name) {
				continue
			}
			if d, err := in.openDataset(ctx, name, 0, nil); err == nil { // only those that stay need the monitors
				opened[name], names, datasets = d, append(names, name), append(datasets, d)
			}
		}
	}
	open(isMaster)
	in.dropDataFiles(opened)
	open(func(name string) bool { return !isMaster(name) && !in.isImage(name) })

	named, dropped := map[string]bool{}, map[string]bool{}
	for _, name := range given {
		named[name] = true
	}
	var twice, once []string
	for i, repeat := range nxmx.Repeats(datasets) {
		if name := names[i]; repeat && named[name] {
			twice = append(twice, name)
		} else if repeat {
			once, dropped[name] = append(once, name), true
		}
	}
	in.names = slices.DeleteFunc(in.names, func(name string) bool { return dropped[name] })
	warn := func(names []string, outcome string) {
		if names != nil {
			in.warnings = append(in.warnings, fmt.Sprintf("%d of the inputs, such as %s, repeat the frames of others, and are %s", len(names), names[0], outcome))
		}
	}
	warn(once, "left out")
	warn(twice, "read all the same")
	return opened
}

func isMaster(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "master.h5") || strings.HasSuffix(name, ".nxs")
}

// dropDataFiles leaves out the inputs that masters refer to, since run_*.h5 would give each frame twice.
func (in *inputs) dropDataFiles(masters map[string]*nxmx.Dataset) {
	theirs := map[string]bool{}
	for _, master := range masters {
		for _, file := range master.Files() {
			absolute, _ := filepath.Abs(file)
			theirs[absolute] = true
		}
	}
	given := len(in.names)
	in.names = slices.DeleteFunc(in.names, func(name string) bool {
		absolute, _ := filepath.Abs(name)
		return masters[name] == nil && theirs[absolute]
	})
	if dropped := given - len(in.names); dropped > 0 {
		in.warnings = append(in.warnings, fmt.Sprintf("%d of the inputs belong to a master among them, and are read only through it", dropped))
	}
}
