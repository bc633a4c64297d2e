//go:build !amd64 || noasm

package strong

func slideAVX2(int, *int32, *int32, *uint32, *uint64)        { panic("no assembly") }
func screenAVX2(int, *uint64, *uint32, *uint64, int, uint64) { panic("no assembly") }
