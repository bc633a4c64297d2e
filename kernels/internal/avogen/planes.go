package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A planeWalk steps through bit planes, which lie a stride apart.
type planeWalk struct{ next, stride GPVirtual }

// pair calls visit with each of the next two planes.
func (w planeWalk) pair(visit func(plane Mem)) {
	visit(at(w.next))
	visit(at(w.next).Idx(w.stride, 1))
	LEAQ(at(w.next).Idx(w.stride, 2), w.next)
}

// load returns a vector of each of the next 8 planes.
func (w planeWalk) load(s set) []VecVirtual {
	var rows []VecVirtual
	for range 4 {
		w.pair(func(plane Mem) { rows = append(rows, s.from(s.move, plane)) })
	}
	return rows
}

// transpose turns a vector of each of 8 planes into a byte an element. Lane l of result r holds
// the 16 elements from 128l + 16r.
func (s set) transpose(planes []VecVirtual) []VecVirtual {
	if !s.wide() {
		s.swapBits(planes)
		return s.interleave(planes)
	}
	// GF2P8AFFINEQB multiplies by an 8x8 bit matrix whose rows it reads last to first. With the
	// data as the matrix, and the identity as the data, that is a transpose.
	rows := s.interleave([]VecVirtual{planes[7], planes[6], planes[5], planes[4], planes[3], planes[2], planes[1], planes[0]})
	identity := s.from(VPBROADCASTQ, dwords("identity", 0x08040201, 0x80402010))
	for _, row := range rows {
		VGF2P8AFFINEQB(U8(0), row, identity, row)
	}
	return rows
}

// swapBits transposes, in place, the 8x8 bits at each byte position of 8 vectors.
func (s set) swapBits(rows []VecVirtual) {
	for stage := range 3 {
		distance := 1 << stage
		keep := s.from(VPBROADCASTD, dwords("lowBits", 0x55555555, 0x33333333, 0x0f0f0f0f).Offset(4*stage))
		for i := range rows {
			if i&distance != 0 {
				continue
			}
			swap := s.do(VPSRLW, rows[i], U8(distance))
			s.xor(rows[i+distance], swap, swap)
			s.and(keep, swap, swap)
			s.xor(swap, rows[i+distance], rows[i+distance])
			VPSLLW(U8(distance), swap, swap)
			s.xor(swap, rows[i], rows[i])
		}
	}
}

// interleave gathers the bytes at each position of 8 vectors into one 64-bit element.
func (s set) interleave(rows []VecVirtual) []VecVirtual {
	steps := [][2]instruction{{VPUNPCKLBW, VPUNPCKHBW}, {VPUNPCKLWD, VPUNPCKHWD}, {VPUNPCKLDQ, VPUNPCKHDQ}}
	for stage, unpack := range steps {
		distance := 1 << stage
		var next []VecVirtual
		for i := range rows {
			if i&distance == 0 {
				next = append(next, s.do(unpack[0], rows[i], rows[i+distance]), s.do(unpack[1], rows[i], rows[i+distance]))
			}
		}
		rows = next
	}
	return rows
}

// eachLane emits a loop over the lanes of 8 stored results of transpose. It calls visit, in the
// order of the elements, for each run of count bytes. visit stores at an offset from out, which
// moves on by outBytes an element.
func (s set) eachLane(label string, stored Mem, count int, out GPVirtual, outBytes int, visit func(in, out Mem)) {
	lane := zeroed()
	Label(label)
	for element := 0; element < 128; element += count {
		visit(stored.Idx(lane, 1).Offset(element/16*s.bytes+element%16), at(out).Offset(element*outBytes))
	}
	ADDQ(U32(128*outBytes), out)
	ADDQ(U8(16), lane)
	CMPQ(lane, U8(s.bytes))
	JB(LabelRef(label))
}

func join(s set, elementBytes int) {
	function(fmt.Sprintf("join%d%s", 8*elementBytes, s.name), "func(elements, planes *byte, stride, groups int)",
		fmt.Sprintf("fills groups of %d elements from their planes.", 8*s.bytes))
	elements, planes, stride, groups := argument("elements"), argument("planes"), argument("stride"), argument("groups")
	columns := s.local(8 * elementBytes)

	Label("group")
	walk, column, left := planeWalk{copyOf(planes), stride}, copyOf(columns.Base), GP64()
	MOVQ(U32(elementBytes), left)
	Label("column")
	for r, row := range s.transpose(walk.load(s)) {
		s.move(row, at(column).Offset(r*s.bytes))
	}
	ADDQ(U32(8*s.bytes), column)
	DECQ(left)
	JNZ(LabelRef("column"))

	// Two bytes an element fill a 32-byte vector from one lane, and one byte only a lane.
	out := s
	switch elementBytes {
	case 2:
		out = avx2
	case 1:
		out = set{bytes: 16, vector: XMM, move: avx2.move}
	}
	widen := map[int]instruction{1: avx2.move, 2: VPMOVZXBW, 4: VPMOVZXBD}[elementBytes]
	s.eachLane("lane", columns, out.bytes/elementBytes, elements, elementBytes, func(in, to Mem) {
		v := out.from(widen, in)
		for j := 1; j < elementBytes; j++ {
			out.or(out.do(VPSLLD, out.from(widen, in.Offset(j*8*s.bytes)), U8(8*j)), v, v)
		}
		out.move(v, to)
	})
	ADDQ(U8(s.bytes), planes)
	DECQ(groups)
	JNZ(LabelRef("group"))
	finish()
}

// split has an AVX2 form only, since compression takes most of an encoder's time.
func split(elementBytes int) {
	s := avx2
	function(fmt.Sprintf("split%d%s", 8*elementBytes, s.name), "func(planes, elements *byte, stride, groups int)",
		"fills planes from groups of 32 elements.")
	planes, elements, stride, groups := argument("planes"), argument("elements"), argument("stride"), argument("groups")

	Label("group")
	walk := planeWalk{copyOf(planes), stride}
	for j := range elementBytes {
		column, bit := byteColumn(at(elements), elementBytes, j), 0
		for range 4 {
			walk.pair(func(plane Mem) {
				bits := GP32()
				VPMOVMSKB(s.do(VPSLLW, column, U8(7-bit)), bits)
				MOVL(bits, plane)
				bit++
			})
		}
	}
	ADDQ(U32(32*elementBytes), elements)
	ADDQ(U8(4), planes)
	DECQ(groups)
	JNZ(LabelRef("group"))
	finish()
}

// byteColumn returns byte j of each of 32 elements.
func byteColumn(elements Mem, elementBytes, j int) VecVirtual {
	s := avx2
	part := func(i int, left, right instruction) VecVirtual {
		top := s.do(left, s.from(s.move, elements.Offset(32*i)), U8(8*(elementBytes-1-j)))
		return s.do(right, top, U8(8*(elementBytes-1)))
	}
	// Packing works within lanes, so a last permutation restores the order.
	switch elementBytes {
	case 1:
		return s.from(s.move, elements)
	case 2:
		return s.do(VPERMQ, s.do(VPACKUSWB, part(0, VPSLLW, VPSRLW), part(1, VPSLLW, VPSRLW)), U8(0b11_01_10_00))
	default:
		low := s.do(VPACKUSDW, part(0, VPSLLD, VPSRLD), part(1, VPSLLD, VPSRLD))
		high := s.do(VPACKUSDW, part(2, VPSLLD, VPSRLD), part(3, VPSLLD, VPSRLD))
		return s.do(VPERMD, s.from(s.move, dwords("packOrder", 0, 4, 1, 5, 2, 6, 3, 7)), s.do(VPACKUSWB, low, high))
	}
}
