package lz4block

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
)

// randomBlock returns a block of random sequences, and what they stand for.
func randomBlock(random *rand.Rand, sequences int) (block, plain []byte) {
	extend := func(length int) {
		if length >= 15 {
			block = append(append(block, bytes.Repeat([]byte{255}, (length-15)/255)...), byte((length-15)%255))
		}
	}
	anyLength := func() int {
		if random.IntN(16) == 0 { // at the edges of the length's encoding, and of the scan over it
			return 15 + 255*[]int{0, 1, 2, 31, 32, 33, 64}[random.IntN(7)] + random.IntN(3) - 1
		}
		return random.IntN(2 << random.IntN(10))
	}
	for left := sequences; left >= 0; left-- {
		literals, match := anyLength(), anyLength()
		if len(plain) == 0 {
			literals++
		}
		if left == 0 {
			match = 0
		}
		block = append(block, byte(min(literals, 15)<<4|min(match, 15)))
		extend(literals)
		for range literals {
			plain = append(plain, byte(random.Uint32()))
		}
		block = append(block, plain[len(plain)-literals:]...)
		if left > 0 {
			offset := 1 + random.IntN(min(len(plain), 2<<random.IntN(16), 65535))
			block = append(block, byte(offset), byte(offset>>8))
			extend(match)
			for range match + 4 {
				plain = append(plain, plain[len(plain)-offset])
			}
		}
	}
	return block, plain
}

// decodeGuarded runs the assembly alone, with no more slack than it asks for.
func decodeGuarded(t kerneltest.Cleaner, block []byte, size int, filler byte) ([]byte, bool) {
	in := kerneltest.Guarded(t, slices.Concat(block, bytes.Repeat([]byte{filler}, inSlack)))
	out := kerneltest.Guarded(t, bytes.Repeat([]byte{filler}, size+outSlack))
	ok := decodeVectors(isa.Best(), out, size, in, len(block))
	return out[:size], ok
}

func skipWithoutAssembly(t testing.TB) {
	if isa.Best() == isa.Portable {
		t.Skip("no assembly runs here")
	}
}

func TestAssemblyDecodesEveryKindOfSequence(t *testing.T) {
	skipWithoutAssembly(t)
	kerneltest.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		block, plain := randomBlock(random, random.IntN(200))
		if out, ok := decodeGuarded(t, block, len(plain), 255); !ok || !bytes.Equal(out, plain) {
			t.Fatalf("accepted: %t; equal: %t", ok, bytes.Equal(out, plain))
		}
	})
}

// agreeWithLibrary checks that whatever the assembly accepts, the library decodes alike.
func agreeWithLibrary(t kerneltest.Cleaner, block []byte, size int, filler byte) {
	got, ok := decodeGuarded(t, block, size, filler)
	if want := make([]byte, size); ok && (!Into(want, block) || !bytes.Equal(got, want)) {
		t.Fatal("the assembly accepted a block that the library refuses or decodes otherwise")
	}
}

func TestAssemblyAgreesWithLibraryOnDamage(t *testing.T) {
	skipWithoutAssembly(t)
	kerneltest.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for range 20 {
			block, plain := randomBlock(random, random.IntN(6))
			filler := []byte{0, 1, 255}[random.IntN(3)]
			agreeWithLibrary(t, block[:random.IntN(len(block))], len(plain), filler)
			agreeWithLibrary(t, block, random.IntN(len(plain)), filler)
			block[random.IntN(len(block))] = byte(random.Uint32())
			agreeWithLibrary(t, block, len(plain), filler)
		}
	})
}

func TestDecodeReadsNothingPastItsInput(t *testing.T) {
	kerneltest.EachSet(t, func(t *testing.T, set isa.Set) {
		var decoder Decoder
		random := rand.New(rand.NewPCG(1, 0))
		for slack := range 2 * inSlack {
			block, plain := randomBlock(random, 5)
			in := kerneltest.Guarded(t, slices.Concat(block, make([]byte, slack)))
			if out, ok := decoder.Decode(set, in, len(block), len(plain)); !ok || !bytes.Equal(out, plain) {
				t.Fatalf("with %d bytes after the block, accepted: %t; equal: %t", slack, ok, bytes.Equal(out, plain))
			}
		}
	})
}

func FuzzAssemblyAgreesWithLibrary(f *testing.F) {
	skipWithoutAssembly(f)
	random := rand.New(rand.NewPCG(1, 0))
	for sequences := range 24 {
		block, plain := randomBlock(random, sequences%6)
		f.Add(block, uint16(len(plain)), byte(255))
	}
	f.Fuzz(func(t *testing.T, block []byte, size uint16, filler byte) {
		agreeWithLibrary(t, block, int(size), filler)
	})
}

// BenchmarkDecode compares the assembly with the library, which the portable set uses.
func BenchmarkDecode(b *testing.B) {
	kerneltest.EachWorkload(b, func(b *testing.B, name string) {
		chunk := kerneltest.Read(b, name+".bslz4")
		size := int(binary.BigEndian.Uint32(chunk[8:]))
		for _, set := range isa.Available() {
			b.Run(set.String(), func(b *testing.B) {
				var decoder Decoder
				for b.Loop() {
					in := chunk[12:]
					for range int(binary.BigEndian.Uint64(chunk)) / size {
						length := int(binary.BigEndian.Uint32(in))
						if _, ok := decoder.Decode(set, in[4:], length, size); !ok {
							b.Fatal("a block was refused")
						}
						in = in[4+length:]
					}
				}
			})
		}
	})
}
