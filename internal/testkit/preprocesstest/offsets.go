package preprocesstest

import (
	"encoding/binary"
	"math"
)

// ByteOffsets compresses values as CBF does, each difference in the least width that holds it.
func ByteOffsets(values []int64) (stored []byte) {
	var before int64
	for _, value := range values {
		difference := value - before
		switch size := max(difference, -difference); {
		case size <= math.MaxInt8:
			stored = append(stored, byte(difference))
		case size <= math.MaxInt16:
			stored = binary.LittleEndian.AppendUint16(append(stored, 0x80), uint16(difference))
		case size <= math.MaxInt32:
			stored = binary.LittleEndian.AppendUint32(append(stored, 0x80, 0, 0x80), uint32(difference))
		default:
			stored = binary.LittleEndian.AppendUint64(append(stored, 0x80, 0, 0x80, 0, 0, 0, 0x80), uint64(difference))
		}
		before = value
	}
	return stored
}
