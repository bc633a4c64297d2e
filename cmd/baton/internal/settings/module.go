package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/pipefile"
)

// moduleTable has a geometry only where that is not the common one.
func moduleTable(module modules.Module, common detector.Geometry) table {
	module = withAddedMask(module, common)
	t := tableOf(module)
	for _, f := range fieldsOf[detector.Geometry](module) {
		holder, key := f.holder(t)
		if delete(holder, key); !follows(module, f, common) {
			own, _ := f.get(module)
			holder[key] = overridesTable(own)
		}
	}
	if fileFields(module) != nil {
		t["digest"] = filesDigest(module)
	}
	// An index with no group is not one in P1: it may yet find its lattice, and cannot be merged.
	switch module := module.(type) {
	case crystal.Index:
		t["space_group"] = module.SpaceGroup
	case crystal.Sweep:
		if module.Index != nil {
			t["index"].(table)["space_group"] = module.Index.SpaceGroup
		}
	}
	return t
}

// withAddedMask gives preprocessing an empty added mask if it has none, for shapes to be put in.
func withAddedMask(module modules.Module, common detector.Geometry) modules.Module {
	if preprocess, ok := module.(detector.Preprocess); ok && preprocess.AddMask == nil {
		preprocess.AddMask = &detector.AddedMask{Geometry: common}
		return preprocess
	}
	return module
}

// withoutEmptyMask undoes [withAddedMask].
func withoutEmptyMask(module modules.Module, common detector.Geometry) modules.Module {
	if preprocess, ok := module.(detector.Preprocess); ok && reflect.DeepEqual(preprocess.AddMask, &detector.AddedMask{Geometry: common}) {
		preprocess.AddMask = nil
		return preprocess
	}
	return module
}

// patchModule returns the module itself if nothing changes.
func patchModule(module modules.Module, name string, value any, common detector.Geometry, root string) (modules.Module, error) {
	shown := moduleTable(module, common)
	patch, err := patchOf(value, shown)
	if err != nil {
		return nil, err
	}
	if _, ok := module.(detector.Preprocess); ok {
		if added, given := patch["add_mask"]; given && added == nil { // its files belong to "mask"
			patch["add_mask"] = table{"shapes": nil, "geometry": nil}
		}
	}
	spellCells(module, patch)
	reread := rereadFiles(module, patch, shown)
	changes := changesOf(patch, shown)
	if len(changes) == 0 {
		return module, nil
	}
	module = withAddedMask(module, common)
	if module, err = patchOwnGeometries(module, changes, common); err != nil {
		return nil, err
	}
	patched, err := pipefile.PatchUnder(root, module, name, changes)
	if fault, ok := errors.AsType[*pipefile.KeyError](err); ok {
		fault.Err = hintAtDigest(fault.Err, slices.Contains(reread, strings.Join(fault.Keys, ".")))
		return nil, fault
	}
	if err := checkFixed(module, patched); err != nil {
		return nil, err
	}
	if err := validate(patched); err != nil {
		for _, f := range fileFields(module) { // which are not read again for each try
			file, _ := f.get(patched)
			holder, key := f.holder(changes)
			if _, named := holder[key]; named {
				delete(holder, key)
				module = f.set(module, file)
			}
		}
		return nil, under(blame(module, changes, changes, err), err)
	}
	return withoutEmptyMask(patched, common), nil
}

// spellCells turns each cell that a patch gives as a list into text.
func spellCells(module modules.Module, patch table) {
	for _, f := range fieldsOf[symmetry.Cell](module) {
		holder, key := f.holder(patch)
		if list, ok := holder[key].([]any); ok {
			holder[key] = strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ",")
		}
	}
}

// checkFixed refuses what cannot change during a run.
func checkFixed(old, patched modules.Module) error {
	switch old := old.(type) {
	case detector.Preprocess:
		if patched := patched.(detector.Preprocess); patched.Sum != old.Sum {
			return refuse("sum", "cannot change during a run: start one with --sum")
		} else if patched.StatsOnly != old.StatsOnly {
			return refuse("stats_only", "cannot change during a run: it follows from whether anything needs the pixels")
		}
	case crystal.Index:
		if old.Cell != (symmetry.Cell{}) && patched.(crystal.Index).Cell == (symmetry.Cell{}) {
			return refuse("cell", "cannot be set back to none: give another, or start a run with --index and no --cell")
		}
	case crystal.Sweep:
		if index := patched.(crystal.Sweep).Index; (index == nil) != (old.Index == nil) {
			return refuse("index", "cannot be turned on or off during a run: start one with --spots-3d, and with or without --index")
		} else if index != nil {
			return under("index", checkFixed(*old.Index, *index))
		}
	}
	return nil
}

func validate(module modules.Module) error {
	switch module := module.(type) {
	case detector.Preprocess: // which itself finds out only from a frame
		return detector.Regions{Regions: module.AddMask.Shapes}.Validate()
	case interface{ Validate() error }:
		return module.Validate()
	}
	return nil
}

// blame returns the path to the first value in a part of the changes without which a module would not have a fault.
func blame(module modules.Module, changes, part table, fault error) string {
	for _, key := range slices.Sorted(maps.Keys(part)) {
		value := part[key]
		delete(part, key)
		patched, _ := pipefile.Patch(module, "", changes) // a part of what has been applied
		part[key] = value
		if err := validate(patched); err != nil && err.Error() == fault.Error() {
			continue
		}
		if inner, ok := value.(table); ok {
			return strings.TrimSuffix(key+"."+blame(module, changes, inner, fault), ".")
		}
		return key
	}
	return ""
}
