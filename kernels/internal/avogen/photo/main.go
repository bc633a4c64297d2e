// Photo writes the assembly of package vector: the inner loops of the photo kernels, in AVX2.
// Each routine does its Go twin's operations in the same order, so the two agree bit for bit.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!noasm")
	rowRoutines()
	colourRoutines()
	detailRoutines()
	rcdRoutines()
	warpRoutine()
	Generate()
}

// lanes is how many pixels make a group.
const lanes = 8

// The bytes that a pixel takes in an operand. Settings take none, since every pixel reads the same.
const (
	settings = 0
	plane    = 4
	triples  = 12
)

// routine declares a vector.Routine, whose body works on one group.
func routine(name string, pixelBytes []int, body func(operands []Mem)) {
	TEXT(name+"AVX2", NOSPLIT, "func(groups int, a, b, c, d *byte)")
	Pragma("noescape")
	groups, operands := Load(Param("groups"), GP64()), make([]Mem, len(pixelBytes))
	for i := range operands {
		operands[i] = Mem{Base: Load(Param("abcd"[i:i+1]), GP64())}
	}
	Label("group")
	body(operands)
	for i, bytes := range pixelBytes {
		if bytes != settings {
			ADDQ(U32(lanes*bytes), operands[i].Base)
		}
	}
	DECQ(groups)
	JNZ(LabelRef("group"))
	VZEROUPPER()
	RET()
}

// word loads the ith 64-bit field of some settings.
func word(fields Mem, i int) Register {
	r := GP64()
	MOVQ(fields.Offset(8*i), r)
	return r
}
