package frame

// A Place says where a frame is stored, so that another program can find it.
type Place struct {
	// File is a data file if a master only links to that, and the master if it has a virtual data set.
	// Dataset is empty unless the file is HDF5.
	File, Dataset string

	// Shape has the dimensions that count frames and channels. It is empty in a file of one frame, and its
	// first may be too small or 0. Number counts through them all, from 0.
	Shape  []uint64
	Number int

	// Originals has the numbers that this frame and the next of its batch had in their run. It is empty
	// unless Baton chose the file's frames, which it then counts from 0 again.
	Originals []int
}

// After returns the place that is so many frames on, in the same batch.
func (p Place) After(frames int) Place {
	p.Number, p.Originals = p.Number+frames, p.Originals[min(frames, len(p.Originals)):]
	return p
}

// Indices returns one for each dimension of the Shape.
func (p Place) Indices() []int {
	indices, rest := make([]int, len(p.Shape)), p.Number
	for i := len(indices) - 1; i > 0; i-- {
		size := int(max(p.Shape[i], 1))
		indices[i], rest = rest%size, rest/size
	}
	if len(indices) > 0 {
		indices[0] = rest
	}
	return indices
}
