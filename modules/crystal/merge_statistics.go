package crystal

import "github.com/pixelbaton/baton/modules/crystal/internal/merging"

// MergeStatistics describe one group's merged intensities. A figure that cannot be known is NaN.
type MergeStatistics struct {
	// Crystals counts those that were merged.
	Crystals int

	// Shells go from low resolution to high, and are of equal volume. Overall is all of them together.
	Shells  []Shell
	Overall Shell

	// Limit is the suggested resolution in ångström, where CC½ falls to 0.3.
	Limit float64
}

// A Shell is a range of resolution. Friedel mates count as one reflection.
type Shell struct {
	// Low and High are its bounds in ångström, so Low is the greater.
	Low, High float64

	Observations, Unique int

	// Completeness and Rsplit are shares, not percentages. Signal is the mean of I/σ after merging.
	Completeness, Multiplicity, Signal, CCHalf, Rsplit float64
}

func mergeStatistics(crystals int, s merging.Statistics) MergeStatistics {
	statistics := MergeStatistics{Crystals: crystals, Overall: Shell(s.Overall), Limit: s.Limit}
	for _, shell := range s.Shells {
		statistics.Shells = append(statistics.Shells, Shell(shell))
	}
	return statistics
}
