//go:build !amd64 || noasm

package rebin

func recordVectors([]record, []int32, []float32, []float32, float32, bool) int { return 0 }

func sumVectors(*partial, []entry, *tileRecords, *bounds, bool) bool { return false }
