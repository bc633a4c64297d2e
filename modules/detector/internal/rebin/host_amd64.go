//go:build !noasm

package rebin

import (
	"unsafe"

	"github.com/pixelbaton/baton/internal/isa"
)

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

// sumVectors is [sumEntries], or reports false.
func sumVectors(sum *partial, entries []entry, records *tileRecords, r round, limits *bounds) bool {
	groups, first, low := len(entries)/lanes, &entries[0].twicePlace, (*float32)(unsafe.Pointer(limits))
	switch {
	case !hasAVX2:
		return false
	case r&scattered != 0:
		sumScatterAVX2(groups, &sum.Signal, first, &records[0].Signal, low)
	case r&(bounded|clipping) != 0:
		sumBoundedAVX2(groups, &sum.Signal, first, &records[0].Signal, low)
	default:
		sumPlainlyAVX2(groups, &sum.Signal, first, &records[0].Signal)
	}
	return true
}
