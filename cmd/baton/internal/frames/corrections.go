package frames

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func profilesOf(graph []modules.Module) []detector.Profile {
	all := findAll[detector.Profile](graph)
	for _, hidden := range findAll[profileIfPlaced](graph) {
		all = append(all, hidden.Profile)
	}
	return all
}

func correctionsOf(graph []modules.Module) (all []detector.Corrections) {
	for _, profile := range profilesOf(graph) {
		all = append(all, profile.Corrections)
	}
	for _, regions := range findAll[detector.Regions](graph) {
		all = append(all, regions.Corrections)
	}
	return all
}

// MonitorsOf returns the data sets or header keys that a graph needs of each frame.
func MonitorsOf(graph []modules.Module) (names []string) {
	for _, c := range correctionsOf(graph) {
		if name := c.MonitorName(); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// CheckStreamMonitors refuses a graph that needs what a stream does not send.
func CheckStreamMonitors(graph []modules.Module) error {
	if names := MonitorsOf(graph); names != nil {
		return fmt.Errorf("a stream has no monitor %s: give %s or a number", names[0], detector.MonitorExposure)
	}
	return nil
}

// CorrectionFiles lists the files of a graph's darks, flats and backgrounds.
func CorrectionFiles(graph []modules.Module) (files []string) {
	for _, c := range correctionsOf(graph) {
		for _, m := range []*pixelmap.Map{c.Dark, c.Flat} {
			if m != nil {
				files = append(files, m.Files()...)
			}
		}
	}
	for _, profile := range profilesOf(graph) {
		if profile.Background != nil {
			files = append(files, profile.Background.Name)
		}
	}
	return files
}
