// Package viewer gives single frames to those who look at them.
package viewer

// A Ref names a frame.
type Ref struct {
	Series int `json:"series_id"`
	Frame  int `json:"frame"`
}

// Recent lists a run's latest frames and hits, newest first. Of a stream, only these and the best of each latest series have pixels.
type Recent struct {
	Frames []Ref `json:"frames"`
	Hits   []Ref `json:"hits"`

	// All who follow a run are given the same frames, so that each is decoded once.
	FollowFrame *Ref `json:"follow_frame,omitempty" doc:"The latest frame as of a second ago, or longer with few cores or slow decoding. It stays at hand for some seconds."`
	FollowHit   *Ref `json:"follow_hit,omitempty" doc:"The same for hits."`
}

// A Frame is all that can be drawn over a frame's pixels. Positions are from the outer corner of the first pixel.
type Frame struct {
	Ref
	Summed   int    `json:"summed,omitempty" doc:"How many frames were added up. The number is then that of the first."`
	Settings int    `json:"settings" doc:"The version that it was analysed with."`
	Status   string `json:"status" enum:"ok,damaged,missing,failed" doc:"Only a frame that is ok has what follows the cause."`
	Cause    string `json:"cause,omitempty"`

	Width  int `json:"width"`
	Height int `json:"height"`

	Hit         bool         `json:"hit"`
	Spots       []Spot       `json:"spots"`
	Predictions []Prediction `json:"predictions" doc:"Where the frame's lattices put reflections."`
	Rings       []Ring       `json:"rings"`
	Beam        *[2]float64  `json:"beam,omitempty"`
	Profile     *Profile     `json:"profile,omitempty"`
	Regions     []Region     `json:"regions"`
}

// A Spot is one that was found.
type Spot struct {
	X          float64 `json:"x"`
	Y          float64 `json:"y"`
	Intensity  int64   `json:"intensity"`
	Resolution float64 `json:"resolution,omitempty" doc:"In ångström."`
}

// A Prediction is a reflection of one lattice.
type Prediction struct {
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
	HKL     [3]int  `json:"hkl"`
	Lattice int     `json:"lattice"`
}

// A Ring is the line of one resolution, which the edges of panels cut into paths.
type Ring struct {
	Resolution float64        `json:"resolution" doc:"In ångström."`
	Paths      [][][2]float64 `json:"paths"`
	Label      [2]float64     `json:"label" doc:"A good place for one."`
}

// A Profile has bins of equal width, or of equal ratio.
type Profile struct {
	Unit  string     `json:"unit"`
	Min   float64    `json:"min" doc:"The lower edge of the first bin."`
	Max   float64    `json:"max"`
	Log   bool       `json:"log,omitempty" doc:"The bins have equal ratios, and not equal widths."`
	Axis  []float64  `json:"axis" doc:"The middle of each bin."`
	Mean  []*float64 `json:"mean" doc:"The intensity with every correction, or null in an empty bin."`
	Error []*float64 `json:"error,omitempty" doc:"Its standard error, if errors were asked for."`
	Cake  *Cake      `json:"cake,omitempty"`
}

// A Cake has a profile's bins once more for each of some equal sectors. Its cells have a route of their own.
type Cake struct {
	Sectors int     `json:"sectors"`
	Min     float64 `json:"min" doc:"Where the first starts, in degrees of pyFAI's χ."`
	Max     float64 `json:"max" doc:"Where the last ends."`
}

// A Region is one that is measured.
type Region struct {
	Name  string         `json:"name"`
	Sum   float64        `json:"sum" doc:"With its corrections."`
	Paths [][][2]float64 `json:"paths" doc:"Its outline."`
}

// A Pixel is one of a preprocessed frame.
type Pixel struct {
	State      string   `json:"state" enum:"valid,bad,saturated" doc:"A bad one is masked or in error."`
	Value      *float64 `json:"value,omitempty" doc:"Absent unless it is valid."`
	Resolution float64  `json:"resolution,omitempty" doc:"At its centre, in ångström."`
}
