package preprocess

// Place records that a frame is one of another index, whose data now lies shift bytes further on.
func (x *Index) Place(frame int, from *Index, fromFrame, shift int) {
	placed := from.Frames()[fromFrame]
	if placed.Encoding == BitshuffleLZ4 || placed.Encoding == ByteOffsets {
		words := from.Words[placed.Starts:]
		placed.Starts = uint32(len(x.Words))
		for _, start := range words[:placed.Blocks+1] {
			x.Words = append(x.Words, start+uint32(shift))
		}
		if placed.Encoding == ByteOffsets {
			x.Words = append(x.Words, words[placed.Blocks+1:][:placed.Blocks]...)
		}
	}
	placed.Offset += uint32(shift)
	x.Frames()[frame] = placed
}

// MostIndexBytes returns the size that the index of so many frames has with the smallest blocks.
func MostIndexBytes(frames, pixels int) int64 {
	return 4 * int64(frames) * int64(frameWords+pixels/8+3)
}

// Stored returns a frame's pixels, its chunk or its byte offsets, in the data buffer. An absent frame has nil.
func (x *Index) Stored(frame int, data []byte) []byte {
	switch place := x.Frames()[frame]; place.Encoding {
	case Plain:
		return data[place.Offset:][:x.Pixels*x.PixelBytes]
	case BitshuffleLZ4:
		return data[x.Words[place.Starts]-headerBytes : int(place.Offset)+x.Pixels%8*x.PixelBytes]
	case ByteOffsets:
		return data[place.Offset:x.Words[place.Starts+place.Blocks]]
	}
	return nil
}
