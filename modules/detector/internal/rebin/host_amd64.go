//go:build !noasm

package rebin

import "github.com/pixelbaton/baton/internal/isa"

var hasAVX2 = isa.Best() >= isa.AVX2

// recordVectors is [recordPixels] for as many as it returns.
func recordVectors(row []record, pixels []int32, dark, weights []float32, darks float32, floats bool) int {
	groups := len(row) / lanes
	switch {
	case !hasAVX2 || groups == 0:
		return 0
	case floats:
		recordFloatsAVX2(groups, &row[0].Signal, &pixels[0], &dark[0], &weights[0], darks)
	default:
		recordCountsAVX2(groups, &row[0].Signal, &pixels[0], &dark[0], &weights[0], darks)
	}
	return groups * lanes
}

// sumVectors is [sumEntries], or reports false. Only clipping needs the limits and the squares.
func sumVectors(sum *partial, entries []entry, records *tileRecords, limits *bounds, clips bool) bool {
	switch {
	case !hasAVX2:
	case clips:
		sumBoundedAVX2(len(entries)/lanes, &sum.Signal, &entries[0].twicePlace, &records[0].Signal, &limits.low)
	default:
		sumPlainlyAVX2(len(entries)/lanes, &sum.Signal, &entries[0].twicePlace, &records[0].Signal)
	}
	return hasAVX2
}
