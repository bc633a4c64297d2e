package main

import "github.com/pixelbaton/baton/cmd/baton/internal/frames"

// mergeFlags are those of every command that merges.
type mergeFlags struct {
	MergeReference string `placeholder:"FILE.mtz" help:"Index every crystal as these intensities or amplitudes are, where the lattice allows several ways."`
	MergeGroups    string `placeholder:"NAME,NAME" help:"Merge frames apart that come in turn. light,dark gives FILE_light.mtz of the even frames and FILE_dark.mtz of the odd."`
}

// merging returns what the flags ask for, or a usage error. The path may be empty.
func (f mergeFlags) merging(path string) (frames.Merging, error) {
	if path == "" && f != (mergeFlags{}) {
		return frames.Merging{}, usagef("--merge-reference and --merge-groups need --merge")
	}
	return frames.Merging{Path: path, Reference: f.MergeReference}, nil
}
