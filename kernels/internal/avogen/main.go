// Avogen writes the assembly of the package that its argument names. `go generate` runs it.
// It is a module of its own, so that programs that import Baton do not depend on avo.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
)

func main() {
	flag.Parse()
	ConstraintExpr("!noasm")
	switch flag.Arg(0) {
	case "bitplanes":
		for _, elementBytes := range []int{1, 2, 4} {
			join(avx2, elementBytes)
			join(avx512, elementBytes)
			split(elementBytes)
		}
	case "byteoffset":
		skipShort()
		addShort()
	case "lz4block":
		decodeLZ4()
	case "preprocess":
		for _, s := range []set{avx2, avx512} {
			narrow(s)
			for _, t := range pixelTypes {
				rule(s, t)
			}
		}
		fence()
		copyLines()
	default:
		log.Fatalf("no assembly for package %q", flag.Arg(0))
	}
	Generate()
}
