package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// copyLines stores whole, aligned cache lines past the cache. It goes through four pages at once, and asks
// for the next four, since a core's own prefetcher follows each page apart and stops at its end.
func copyLines() {
	const line, page, pages = 64, 4096, 4
	TEXT("copyLines", NOSPLIT, "func(to, from *byte, lines int)")
	Pragma("noescape")
	to, from, lines := Mem{Base: Load(Param("to"), GP64())}, Mem{Base: Load(Param("from"), GP64())}, Load(Param("lines"), GP64())
	copyLine := func(at int) {
		for _, half := range []int{at, at + line/2} {
			bytes := YMM()
			VMOVDQU(from.Offset(half), bytes)
			VMOVNTDQ(bytes, to.Offset(half))
		}
	}
	advance := func(bytes int) {
		ADDQ(U32(bytes), to.Base)
		ADDQ(U32(bytes), from.Base)
	}

	Label("pages")
	CMPQ(lines, U32(pages*page/line))
	JB(LabelRef("rest"))
	left := GP64()
	MOVQ(U32(page/line), left)
	Label("across")
	for at := 0; at < pages*page; at += page {
		PREFETCHT1(from.Offset(at + pages*page))
		copyLine(at)
	}
	advance(line)
	DECQ(left)
	JNZ(LabelRef("across"))
	advance((pages - 1) * page)
	SUBQ(U32(pages*page/line), lines)
	JMP(LabelRef("pages"))

	Label("rest")
	DECQ(lines)
	JS(LabelRef("done"))
	copyLine(0)
	advance(line)
	JMP(LabelRef("rest"))

	Label("done")
	SFENCE()
	VZEROUPPER()
	RET()
}
