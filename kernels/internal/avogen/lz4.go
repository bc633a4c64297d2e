package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	longStep = 128  // bytes that a long match writes between branches
	prefetch = 2048 // how far ahead the input is fetched, about a block
)

// lz4Tables has an entry for each match offset up to 16.
type lz4Tables struct {
	repeats Mem // the 16-byte shuffle that repeats the first offset bytes
	steps   Mem // the greatest multiple of the offset up to 16
}

func newLZ4Tables() lz4Tables {
	var repeats, steps []uint32
	for row := range 17 {
		offset := max(row, 1)
		for i := 0; i < 16; i += 4 {
			repeats = append(repeats, uint32(i%offset|(i+1)%offset<<8|(i+2)%offset<<16|(i+3)%offset<<24))
		}
		steps = append(steps, uint32(16/offset*offset))
	}
	return lz4Tables{dwords("repeats", repeats...), dwords("steps", steps...)}
}

// An lz4Decoder holds the registers of the decoder.
type lz4Decoder struct {
	set
	tables                   lz4Tables
	in, inEnd                GPVirtual
	outStart, out, outEnd    GPVirtual
	length, offset, matchEnd GPVirtual
}

// decodeLZ4 emits a decoder for blocks of bit planes, which mix tiny matches with long runs.
//
// Its time goes to mispredicted branches, so it has few. It may read and write past its buffers,
// so every copy is of whole vectors and none has a tail; and one shuffle serves short matches
// whether they overlap themselves or not. AVX-512 makes it no faster.
func decodeLZ4() {
	tables := newLZ4Tables()
	function("decodeAVX2", "func(out *byte, outBytes int, in *byte, inBytes int) (ok bool)",
		"decodes a block that ends in literals and fills out exactly. It needs slack after both buffers.")
	d := lz4Decoder{
		set: avx2, tables: tables, in: argument("in"), inEnd: argument("inBytes"), out: argument("out"), outEnd: argument("outBytes"),
		length: GP64(), offset: GP64(), matchEnd: GP64(),
	}
	d.outStart = copyOf(d.out)
	ADDQ(d.in, d.inEnd)
	ADDQ(d.out, d.outEnd)
	repeats, literals := GP64(), GP64()
	LEAQ(tables.repeats, repeats)

	Label("sequence")
	PREFETCHT0(at(d.in).Offset(prefetch))
	MOVBLZX(at(d.in), d.length.As32())
	MOVL(d.length.As32(), literals.As32())
	SHRL(U8(4), literals.As32())
	ANDL(U8(15), d.length.As32())
	CMPL(literals.As32(), U8(15))
	JE(LabelRef("longLiterals"))
	short := XMM()
	VMOVDQU(at(d.in).Offset(1), short)
	VMOVDQU(short, at(d.out))
	LEAQ(at(d.in).Idx(literals, 1).Offset(3), d.in)
	ADDQ(literals, d.out)

	Label("match")
	pattern := d.startMatch(repeats)
	CMPL(d.length.As32(), U8(12))
	JA(LabelRef("longMatch"))
	LEAQ(at(d.out).Idx(d.length, 1).Offset(4), d.out)
	CMPQ(d.out, d.outEnd)
	JBE(LabelRef("sequence"))
	JMP(LabelRef("refuse"))

	d.longMatch(pattern)
	d.longLiterals(literals)

	Label("last")
	TESTL(d.length.As32(), d.length.As32())
	JNZ(LabelRef("refuse"))
	SUBQ(U8(2), d.in)
	CMPQ(d.in, d.inEnd)
	JNE(LabelRef("refuse"))
	CMPQ(d.out, d.outEnd)
	JNE(LabelRef("refuse"))
	d.result(1)
	Label("refuse")
	d.result(0)
}

func (d lz4Decoder) result(ok uint8) {
	r := GP8()
	MOVB(U8(ok), r)
	Store(r, Return("ok"))
	finish()
}

// startMatch checks the offset, which lies just before in, and writes the match's first 16 bytes.
func (d lz4Decoder) startMatch(repeats GPVirtual) VecVirtual {
	CMPQ(d.in, d.inEnd)
	JAE(LabelRef("last"))
	MOVWLZX(at(d.in).Offset(-2), d.offset.As32())
	TESTL(d.offset.As32(), d.offset.As32())
	JZ(LabelRef("refuse"))
	source := copyOf(d.out)
	SUBQ(d.offset, source)
	CMPQ(source, d.outStart)
	JL(LabelRef("refuse"))

	row, pattern := GP64(), XMM()
	MOVL(U32(16), row.As32())
	CMPL(d.offset.As32(), row.As32())
	CMOVLCS(d.offset.As32(), row.As32())
	ADDL(row.As32(), row.As32())
	VMOVDQU(at(source), pattern)
	VPSHUFB(at(repeats).Idx(row, 8), pattern, pattern)
	VMOVDQU(pattern, at(d.out))
	return pattern
}

// extend adds the bytes that continue a length of 15: each 255 adds itself and asks for another.
func (d lz4Decoder) extend(name string, length GPVirtual) {
	next, count, full := GP64(), GP64(), YMM()
	MOVBLZX(at(d.in), next.As32())
	CMPL(next.As32(), U32(255))
	JNE(LabelRef(name + "Known"))

	Label(name + "Scan")
	VPCMPEQB(full, full, full)
	VPCMPEQB(at(d.in), full, full)
	VPMOVMSKB(full, count.As32())
	NOTL(count.As32())
	TZCNTL(count.As32(), count.As32())
	ADDQ(count, d.in)
	CMPQ(d.in, d.inEnd)
	JAE(LabelRef("refuse"))
	IMUL3Q(U32(255), count, count)
	ADDQ(count, length)
	MOVBLZX(at(d.in), next.As32())
	CMPL(next.As32(), U32(255))
	JE(LabelRef(name + "Scan"))

	Label(name + "Known")
	ADDQ(next, length)
	INCQ(d.in)
}

// loop emits a loop that calls write until out has reached matchEnd, and then takes the next sequence.
func (d lz4Decoder) loop(label string, step Op, write func()) {
	Label(label)
	write()
	ADDQ(step, d.out)
	CMPQ(d.out, d.matchEnd)
	JB(LabelRef(label))
	MOVQ(d.matchEnd, d.out)
	JMP(LabelRef("sequence"))
}

func (d lz4Decoder) longMatch(pattern VecVirtual) {
	Label("longMatch")
	CMPL(d.length.As32(), U8(15))
	JNE(LabelRef("matchLengthComplete"))
	d.extend("matchLength", d.length)
	Label("matchLengthComplete")
	LEAQ(at(d.out).Idx(d.length, 1).Offset(4), d.matchEnd)
	CMPQ(d.matchEnd, d.outEnd)
	JA(LabelRef("refuse"))
	CMPQ(d.in, d.inEnd)
	JAE(LabelRef("refuse"))
	ADDQ(U8(16), d.out)

	CMPL(d.offset.As32(), U8(2))
	JA(LabelRef("notRun"))
	Comment("A run of one or two bytes.")
	run := d.from(VPBROADCASTW, pattern)
	d.loop("run", U32(longStep), func() {
		for i := 0; i < longStep; i += d.bytes {
			d.move(run, at(d.out).Offset(i))
		}
	})

	Label("notRun")
	back := copyOf(d.offset)
	NEGQ(back)
	CMPL(d.offset.As32(), U8(d.bytes))
	JB(LabelRef("near"))
	JMP(LabelRef("farCopy"))
	d.loop("far", U32(longStep), func() {
		ANDQ(I8(-d.bytes), d.out) // after the first step, no store straddles a cache line
		Label("farCopy")
		for i := 0; i < longStep; i += d.bytes {
			d.move(d.from(d.move, at(d.out).Idx(back, 1).Offset(i)), at(d.out).Offset(i))
		}
	})
	d.nearMatch(pattern, back)
}

// nearMatch is for the rare long matches with an offset from 3 to 31.
func (d lz4Decoder) nearMatch(pattern VecVirtual, back GPVirtual) {
	Label("near")
	CMPL(d.offset.As32(), U8(16))
	JB(LabelRef("period"))
	d.loop("nearCopy", U8(16), func() {
		v := XMM()
		VMOVDQU(at(d.out).Idx(back, 1), v)
		VMOVDQU(v, at(d.out))
	})

	Label("period")
	step := GP64()
	LEAQ(d.tables.steps, step)
	MOVL(at(step).Idx(d.offset, 4), step.As32())
	LEAQ(at(d.out).Idx(step, 1).Offset(-16), d.out)
	d.loop("periodCopy", step, func() { VMOVDQU(pattern, at(d.out)) })
}

func (d lz4Decoder) longLiterals(literals GPVirtual) {
	Label("longLiterals")
	INCQ(d.in)
	d.extend("literalLength", literals)
	from, to := copyOf(d.in), copyOf(d.out)
	ADDQ(literals, d.in)
	ADDQ(literals, d.out)
	CMPQ(d.in, d.inEnd)
	JA(LabelRef("refuse"))
	CMPQ(d.out, d.outEnd)
	JA(LabelRef("refuse"))
	ADDQ(U8(2), d.in)

	Label("literalCopy")
	PREFETCHT0(at(from).Offset(prefetch))
	for i := 0; i < 64; i += d.bytes {
		d.move(d.from(d.move, at(from).Offset(i)), at(to).Offset(i))
	}
	ADDQ(U8(64), from)
	ADDQ(U8(64), to)
	CMPQ(to, d.out)
	JB(LabelRef("literalCopy"))
	JMP(LabelRef("match"))
}
