//go:build !amd64 || noasm

package raster

func widen([]float32, []byte, Sample) int         { return 0 }
func narrow([]byte, []float32, Sample) int        { return 0 }
func weigh([]float32, [][]float32, []float32) int { return 0 }
