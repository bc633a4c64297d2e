package hdf5

// The filters that Baton knows by number.
const (
	FilterDeflate    = 1
	FilterShuffle    = 2
	FilterFletcher32 = 3
	FilterLZF        = 32000
	FilterLZ4        = 32004
	FilterBitshuffle = 32008
	FilterZstd       = 32015
)
