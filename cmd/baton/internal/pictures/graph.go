package pictures

import (
	"slices"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/imaging"
)

// givesPicture knows the modules that ship.
func givesPicture(module modules.Module) bool {
	switch module.(type) {
	case detector.Preprocess:
		return true
	case imaging.Statistics, imaging.Histogram:
		return false
	}
	return !detector.Registry().Has(module) && !crystal.Registry().Has(module)
}

// GivesPicture reports whether a graph has one to write.
func GivesPicture(graph []modules.Module) bool {
	return slices.ContainsFunc(graph, func(module modules.Module) bool { return givesPicture(modules.AsNode(module).Module) })
}

// Measures reports whether a graph has any results.
func Measures(graph []modules.Module) bool {
	return slices.ContainsFunc(graph, func(module modules.Module) bool {
		results, _ := modules.ResultsOf(module) // the sink refuses a wrong declaration
		return results != nil
	})
}

// Summarises reports whether a graph's last picture stems from means and maxima alone, so that only
// the one at the end of a series is worth writing.
func Summarises(graph []modules.Module) bool {
	// These have the nodes that show a frame itself, and those that show a summary.
	single, summary, last := map[string]bool{modules.Source: true}, map[string]bool{}, modules.Source
	for i, name := range modules.NamesOf(graph) {
		node := modules.AsNode(graph[i])
		if node.Inputs == nil && !modules.TraitsOf(node.Module).Root {
			node.Inputs = []string{last}
		}
		switch node.Module.(type) {
		case imaging.Mean, imaging.Maximum:
			summary[name] = true
		default:
			for _, input := range node.Inputs {
				single[name], summary[name] = single[name] || single[input], summary[name] || summary[input]
			}
		}
		if givesPicture(node.Module) {
			last = name
		}
	}
	return summary[last] && !single[last]
}
