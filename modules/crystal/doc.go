// Package crystal indexes, integrates and merges the diffraction of crystals.
// Users need it to go on from [detector.Spots] to intensities:
//
//	system.Pipeline(detector.Preprocess{}, detector.Spots{},
//		modules.Node{Module: crystal.Index{Cell: cell, SpaceGroup: "P43212"}, When: "spots.hit"},
//		modules.Node{Module: crystal.Integrate{}, When: "index.indexed"})
package crystal
