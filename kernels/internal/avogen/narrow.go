package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// narrow emits the fused transpose and pixel rule, for groups of pixels that are all bad or small.
//
// Photon counts are nearly always below 255, and the high planes then hold only error markers.
// So the markers are found in the planes, a vector of pixels an instruction, and only the low 8
// planes are transposed. A bad pixel becomes the byte 255, which cannot be the least; adding 1
// makes it 0, which adds nothing to the sum and cannot be the greatest. A group that holds any
// other value is skipped, for the general routines to do.
func narrow(s set) {
	function("narrow"+s.name,
		"func(planes *byte, stride, highPlanes, groups int, mask *byte, pixels *int32, stream bool, markers, ceiling uint32) "+
			"(skipped, masked, bad, sumPlus1 uint64, least, greatestPlus1 uint8)",
		fmt.Sprintf("preprocesses up to 64 groups of %d pixels from their planes, and sets a bit for each that it skips.", 8*s.bytes))
	planes, stride, mask, pixels := argument("planes"), argument("stride"), argument("mask"), argument("pixels")
	stack := s.local(13)
	bytes, badBits, markers, ceiling := stack, stack.Offset(8*s.bytes), stack.Offset(9*s.bytes), stack.Offset(10*s.bytes)
	least, greatest := stack.Offset(11*s.bytes), stack.Offset(12*s.bytes)
	s.move(s.spread(argument32("markers")), markers)
	s.move(s.spread(argument32("ceiling")), ceiling)
	ones, sum := s.filled(0xffffffff), s.zero()
	s.move(ones, least)
	s.move(sum, greatest)
	group, skipped, masked, bad := zeroed(), zeroed(), zeroed(), zeroed()

	Label("group")
	rows := s.transpose(s.lowPlanes(planeWalk{copyOf(planes), stride}, at(mask), markers, badBits))
	groupLeast, groupGreatest, groupSum := s.measure(rows, ones, bytes)
	s.jumpIfAny(s.do(VPSUBUSB, groupGreatest, ceiling), "skip")

	Comment("The group is narrow: count it.")
	s.move(s.do(VPMINUB, groupLeast, least), least)
	s.move(s.do(VPMAXUB, groupGreatest, greatest), greatest)
	VPADDQ(groupSum, sum, sum)
	s.countBits(at(mask), masked)
	s.countBits(badBits, bad)
	s.widen(bytes, ones, pixels, group)
	JMP(LabelRef("next"))

	Label("skip")
	BTSQ(group, skipped)

	Label("next")
	ADDQ(U8(s.bytes), planes)
	ADDQ(U8(s.bytes), mask)
	INCQ(group)
	CMPQ(group, argument("groups"))
	JB(LabelRef("group"))

	Store(skipped, Return("skipped"))
	Store(masked, Return("masked"))
	Store(bad, Return("bad"))
	Store(s.fold(VPADDQ, sum, 8), Return("sumPlus1"))
	Store(s.fold(VPMINUB, s.from(s.move, least), 1).As8(), Return("least"))
	Store(s.fold(VPMAXUB, s.from(s.move, greatest), 1).As8(), Return("greatestPlus1"))
	finish()
}

// lowPlanes returns a group's low 8 planes with every bad pixel set to 255, and stores which those
// are. It jumps to skip if any other pixel is 255 or more.
func (s set) lowPlanes(walk planeWalk, mask, markers, badBits Mem) []VecVirtual {
	low := walk.load(s)
	full := s.do(s.and, low[0], low[1])
	for _, plane := range low[2:] {
		s.and(plane, full, full)
	}
	marker, large := s.do(s.and, full, markers), full

	left := argument("highPlanes")
	TESTQ(left, left)
	JZ(LabelRef("classified"))
	Label("highPlanes")
	for range 4 {
		walk.pair(func(plane Mem) {
			bits := s.from(s.move, plane)
			s.and(bits, marker, marker)
			s.or(bits, large, large)
		})
	}
	SUBQ(U8(8), left)
	JNZ(LabelRef("highPlanes"))

	Label("classified")
	bad := s.do(s.or, marker, mask)
	s.jumpIfAny(s.do(s.andNot, bad, large), "skip")
	s.move(bad, badBits)
	for _, plane := range low {
		s.or(bad, plane, plane)
	}
	return low
}

// measure stores each byte plus 1. It returns the least bytes before that, and the greatest and
// their sums after.
func (s set) measure(rows []VecVirtual, ones VecVirtual, stored Mem) (least, greatest, sum VecVirtual) {
	least, greatest, sum = s.from(s.move, ones), s.zero(), s.zero()
	zero := s.zero()
	for r, row := range rows {
		VPMINUB(row, least, least)
		VPSUBB(ones, row, row)
		s.move(row, stored.Offset(r*s.bytes))
		VPMAXUB(row, greatest, greatest)
		VPSADBW(zero, row, row)
		VPADDQ(row, sum, sum)
	}
	return least, greatest, sum
}

func (s set) countBits(vector Mem, total GPVirtual) {
	for offset := 0; offset < s.bytes; offset += 8 {
		count := GP64()
		POPCNTQ(vector.Offset(offset), count)
		ADDQ(count, total)
	}
}

// widen writes a group's pixels, if they are wanted, from the bytes that measure stored.
func (s set) widen(stored Mem, ones VecVirtual, pixels, group GPVirtual) {
	TESTQ(pixels, pixels)
	JZ(LabelRef("next"))
	out, badValue := GP64(), s.filled(0x80000000)
	IMUL3Q(U32(32*s.bytes), group, out)
	ADDQ(pixels, out)
	write := func(label string, store func(v, to Op)) {
		s.eachLane(label, stored, s.bytes/4, out, 4, func(in, to Mem) {
			// Taking the 1 away makes a bad pixel -1, which as an unsigned number is above Bad.
			store(s.do(VPMINUD, s.do(VPADDD, s.from(VPMOVZXBD, in), ones), badValue), to)
		})
	}
	stream := Load(Param("stream"), GP8())
	TESTB(stream, stream)
	JNZ(LabelRef("streamed"))
	write("cached", func(v, to Op) { s.move(v, to) })
	JMP(LabelRef("next"))
	Label("streamed")
	write("streamedLane", VMOVNTDQ)
}

func fence() {
	TEXT("fence", NOSPLIT, "func()")
	Doc("fence orders streamed stores before any later store, so that other cores see them.")
	SFENCE()
	RET()
}
