package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// copyLines goes through four pages at once, and asks for the next four, since a core's own prefetcher
// follows each page apart and stops at its end.
func copyLines() {
	const line, page, pages = 64, 4096, 4
	function("copyLines", "func(to, from *byte, lines int)", "stores whole, aligned cache lines past the cache.")
	to, from, lines := at(argument("to")), at(argument("from")), argument("lines")
	copyLine := func(offset int) {
		for _, half := range []int{offset, offset + line/2} {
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
	for offset := 0; offset < pages*page; offset += page {
		PREFETCHT1(from.Offset(offset + pages*page))
		copyLine(offset)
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
	finish()
}
