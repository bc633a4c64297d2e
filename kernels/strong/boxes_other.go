//go:build !amd64 || noasm

package strong

// Nothing calls these where there is no assembly.

func slideAVX2(int, *int32, *int32, *uint32, *uint64)                                      {}
func screenAVX2(int, *uint64, *uint32, *uint64, int, uint64)                               {}
func slideNarrowAVX2(int, *int32, *int32, *uint32, *uint32)                                {}
func screenExtendedAVX2(int, *uint64, *uint32, *uint32, int, *[5]float32, *int32, *uint64) {}
func screenPlainAVX2(int, *uint64, *uint32, *uint32, int, *[5]float32, *int32, *int32)     {}
func backgroundAVX2(int, *uint64, *int32, *byte, int, int, int)                            {}
