package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// copyLines stores whole, aligned cache lines past the cache.
func copyLines() {
	TEXT("copyLines", NOSPLIT, "func(to, from *byte, lines int)")
	Pragma("noescape")
	to, from, lines := Mem{Base: Load(Param("to"), GP64())}, Mem{Base: Load(Param("from"), GP64())}, Load(Param("lines"), GP64())
	Label("line")
	for _, half := range []int{0, 32} {
		bytes := YMM()
		VMOVDQU(from.Offset(half), bytes)
		VMOVNTDQ(bytes, to.Offset(half))
	}
	ADDQ(U8(64), to.Base)
	ADDQ(U8(64), from.Base)
	DECQ(lines)
	JNZ(LabelRef("line"))
	SFENCE()
	VZEROUPPER()
	RET()
}
