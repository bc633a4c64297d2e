package h5file

// KeptVersion is that of a master's layout. It stays while later releases only add to the layout.
const KeptVersion = 1

// The attributes by which Baton's reader knows what its writer of kept frames has added to NXmx.
const (
	// KeptAttribute, of a master's root, is the version of its layout.
	KeptAttribute = "baton_kept"

	// ChecksumsAttribute, of a data set of frames, is the path of their chunks' CRC-32. That of a damaged one is -1.
	ChecksumsAttribute = "baton_checksums"

	// AssumedAttribute says that a field holds a stand-in, since the input gave none and other programs need one.
	AssumedAttribute = "baton_assumed"
)
