package nexus

import "github.com/pixelbaton/baton/formats/frame"

// A Frame is all that is known of one frame. Parts that are nil were not computed.
type Frame struct {
	Number int
	Origin Origin

	// Summed is 0, or how many frames from Number on were added up to this one.
	Summed int

	// Renumbered, added to Number, gives the number that the frame had before it was kept in a file that counts anew.
	Renumbered int

	// Status is "ok", or says in a word what went wrong, and Cause how.
	Status, Cause string

	// Shot is nil if nothing is known of when and where the frame was taken. It must not change afterwards.
	Shot *frame.Shot

	Stats   *Stats
	Spots   *Spots
	Profile *Profile
	Regions []Region

	// Results holds all others, under /entry/results.
	Results Results

	// Pixels are the preprocessed ones, Origin.Width to a row. Leave them out of the frames, such as
	// blanks, whose images are not to be kept.
	Pixels []int32

	// FloatPixels stand for Pixels in frames of floats.
	FloatPixels []float32
}

// An Origin says where a frame came from and how it was treated.
type Origin struct {
	Series, Channel, File string
	Width, Height         int
	Geometry              frame.Geometry
	MaskFrom, LimitFrom   string
	Limit                 int64
}

// Spots is what spot finding made of a frame.
type Spots struct {
	Strong     int
	Hit        bool
	Resolution float64 // ångström, or 0
	List       []Spot

	// Lasting promises that List never changes. A writer may then read it on another core, after Add has returned.
	Lasting bool
}

// A Spot is one peak. The first pixel's centre is at (0.5, 0.5).
type Spot struct {
	X, Y         float64
	Resolution   float64 // ångström, or 0
	Intensity    int64
	Pixels, Peak int32
}

// A Profile is a radial profile in bins of equal width from Min to Max or, with Log, of equal ratio.
type Profile struct {
	// Unit is "q" (per ångström), "q_nm", "2theta" (degrees), "d" (ångström) or "r" (millimetres).
	Unit     string
	Min, Max float64

	// Mean is NaN in an empty bin.
	Sum, Count []int64
	Mean       []float64

	Log bool

	// Signal and Pixels stand for Sum and Count where those are not whole numbers.
	Signal, Pixels []float64

	// Errors are the means' standard errors, or nil.
	Errors []float64

	// Cake may be nil.
	Cake *Cake
}

// A Cake is a profile's bins once more for each of its equal sectors, from Min to Max in degrees.
type Cake struct {
	Min, Max float64

	// These have each sector's bins in turn. Errors may be nil.
	Mean, Errors []float32
}
