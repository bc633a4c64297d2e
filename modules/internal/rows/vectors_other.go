//go:build !amd64 || noasm

package rows

func sharpen([]float32, []float32, float32, float32) int { return 0 }
func extreme([]int32, []int32, bool) int                 { return 0 }
func above([]float32, []int32, int32, float32) int       { return 0 }
func sorted([]Wire, [][2]uint16) int                     { return 0 }
