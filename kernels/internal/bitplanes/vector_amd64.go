//go:build !noasm

package bitplanes

import "github.com/pixelbaton/baton/internal/isa"

// A routine is assembly that moves whole groups of elements. Each table has one for an element size.
type routine func(to, from *byte, stride, groups int)

var (
	joins = [...][5]routine{
		isa.AVX2:   {1: join8AVX2, 2: join16AVX2, 4: join32AVX2},
		isa.AVX512: {1: join8AVX512, 2: join16AVX512, 4: join32AVX512},
	}
	splits = [5]routine{1: split8AVX2, 2: split16AVX2, 4: split32AVX2}
)

func hasRoutine(set isa.Set, elementBytes int) bool {
	return set != isa.Portable && elementBytes < len(splits) && splits[elementBytes] != nil
}

// joinVectors returns how many of the first elements it has filled.
func joinVectors(set isa.Set, elements, planes []byte, elementBytes, stride int) int {
	group := 8 * set.VectorBytes()
	if !hasRoutine(set, elementBytes) || len(elements) < group*elementBytes {
		return 0
	}
	groups := len(elements) / elementBytes / group
	_ = planes[(8*elementBytes-1)*stride+groups*group/8-1] // the last byte read
	joins[set][elementBytes](&elements[0], &planes[0], stride, groups)
	return groups * group
}

// splitVectors returns how many of the first elements it has stored.
func splitVectors(set isa.Set, planes, elements []byte, elementBytes, stride int) int {
	const group = 32
	groups := 8 * stride / group
	if !hasRoutine(set, elementBytes) || groups == 0 {
		return 0
	}
	_ = elements[groups*group*elementBytes-1] // the last byte read
	splits[elementBytes](&planes[0], &elements[0], stride, groups)
	return groups * group
}
