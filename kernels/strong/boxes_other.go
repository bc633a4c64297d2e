//go:build !amd64 || noasm

package strong

func slideAVX2(int, *int32, *int32, *uint32, *uint64)            { panic("no assembly") }
func screenAVX2(int, *uint64, *uint32, *uint64, int, uint64)     { panic("no assembly") }
func slideNarrowAVX2(int, *int32, *int32, *uint32, *uint32) { panic("no assembly") }
func screenExtendedAVX2(int, *uint64, *uint32, *uint32, int, *[5]float32, *int32, *uint64) {
	panic("no assembly")
}
func screenPlainAVX2(int, *uint64, *uint32, *uint32, int, *[5]float32, *int32, *int32) { panic("no assembly") }
func backgroundAVX2(int, *uint64, *int32, *byte, int, int, int)                { panic("no assembly") }
