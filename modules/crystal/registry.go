package crystal

import "github.com/pixelbaton/baton/modules"

// Registry returns this package's modules, for pipeline files.
func Registry() modules.Registry {
	return modules.Registry{Entries: []modules.Entry{
		{Module: Index{}, Help: "Find the lattices among the spots of stills."},
		{Module: Integrate{}, Help: "Predict the reflections of those lattices, and measure them."},
		{Module: Sweep{}, Help: "Join spots across the frames of a rotation, and index it."},
	}}
}
