package devices

// A Listing describes a device that has not been opened.
type Listing struct {
	Name    string // as --device spells it, such as "cuda:0"
	Ordinal int    // what its back end's Open takes
	Model   string
	Memory  int64 // in all, not what is free
	GPU     bool

	// Identity is the same in every back end that offers the card. It is the PCI address, as
	// "0000:3b:00", or empty where the back end tells none.
	Identity string
}
