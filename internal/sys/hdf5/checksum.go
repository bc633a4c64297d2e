package hdf5

import (
	"encoding/binary"
	"math/bits"
)

// Checksum is Bob Jenkins's lookup3, with which HDF5 guards its newer metadata.
func Checksum(data []byte) uint32 {
	start := 0xdeadbeef + uint32(len(data))
	state := [3]uint32{start, start, start}
	if len(data) == 0 {
		return start
	}
	absorb := func(block []byte) {
		for i := range state {
			state[i] += binary.LittleEndian.Uint32(block[4*i:])
		}
	}
	for ; len(data) > 12; data = data[12:] {
		absorb(data)
		for round, turn := range [...]int{4, 6, 8, 16, 19, 4} {
			x, y, z := &state[round%3], &state[(round+1)%3], &state[(round+2)%3]
			*x = (*x - *z) ^ bits.RotateLeft32(*z, turn)
			*z += *y
		}
	}
	var last [12]byte
	copy(last[:], data)
	absorb(last[:])
	for round, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, y := &state[(round+2)%3], state[(round+1)%3]
		*x = (*x ^ y) - bits.RotateLeft32(y, turn)
	}
	return state[2]
}
