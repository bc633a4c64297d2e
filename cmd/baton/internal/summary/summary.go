// Package summary describes a run for programs: --summary writes these types, the API gives them, and the page shows them.
package summary

import (
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
)

// Version is that of the format. Later releases only add fields while it stays.
const Version = 1

// A Summary is all that is remembered of a run.
type Summary struct {
	Version int `json:"version" doc:"Of this format."`
	State

	Frames  Counts   `json:"frames" doc:"Of the whole run."`
	Series  []Series `json:"series" doc:"The latest, oldest first. One with several channels is listed for each."`
	History []Note   `json:"history" doc:"The latest warnings and notices, oldest first."`
	Changes []Change `json:"changes" doc:"The latest changes of the settings, oldest first."`
}

// The states of a run.
const Waiting, Running, Stopped = "waiting", "running", "stopped"

// A State says what a run is doing.
type State struct {
	State   string    `json:"state" enum:"waiting,running,stopped"`
	Reason  string    `json:"reason" doc:"What it waits for or works on, or why it has stopped."`
	Since   time.Time `json:"since"`
	Partial bool      `json:"partial" doc:"It failed, or stopped before the end of its files or during a series."`

	Input        string   `json:"input"`
	Live         bool     `json:"live" doc:"The input is a stream."`
	Settings     int      `json:"settings" doc:"Their present version."`
	LatestSeries int      `json:"latest_series,omitempty" doc:"The id of its first channel."`
	Warnings     []string `json:"warnings" doc:"Those that hold now."`
}

// Counts are of frames.
type Counts struct {
	Total   int `json:"total"`
	OK      int `json:"ok"`
	Damaged int `json:"damaged"`
	Missing int `json:"missing"`
	Failed  int `json:"failed"`
}

// The states of a series.
const Open, Complete, Partial = "running", "complete", "partial"

// A Series is one channel of a stream's series, of a master, or of a run of image files.
type Series struct {
	ID       int     `json:"id" doc:"Counts from 1 through the run. A detector's own numbers may repeat."`
	Number   *uint64 `json:"series,omitempty" doc:"The detector's number for it."`
	UniqueID string  `json:"series_unique_id,omitempty"`
	Channel  string  `json:"channel,omitempty"`
	File     string  `json:"file,omitempty" doc:"Its master, or its first image."`
	Name     string  `json:"name,omitempty" doc:"The one that it was given."`
	Results  string  `json:"results,omitempty" doc:"The file of that name."`

	State   string    `json:"state" enum:"running,complete,partial" doc:"It is partial if its last frames are missing, or the run stopped during it."`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`

	Announced  int    `json:"announced,omitempty" doc:"How many frames the detector said would come."`
	FirstFrame int    `json:"first_frame"`
	LastFrame  int    `json:"last_frame"`
	Frames     Counts `json:"frames"`
	Lost       []Loss `json:"lost" doc:"The first runs of frames that are not ok."`
	Settings   [2]int `json:"settings" doc:"Their versions at its first and last frame."`

	Hits      *int `json:"hits,omitempty" doc:"Absent unless spots are looked for."`
	Indexed   *int `json:"indexed,omitempty"`
	BestFrame *int `json:"best_frame,omitempty" doc:"That with most spots, or else most counts."`

	HotPixels []HotPixel `json:"hot_pixels,omitzero" doc:"With --hot-pixels."`
	Warnings  []string   `json:"warnings"`

	Grid       *centring.Grid      `json:"grid,omitempty"`
	Crystals   []centring.Crystal  `json:"crystals,omitzero" doc:"Of a grid scan: the connected groups of hits, greatest total first."`
	PairedWith int                 `json:"paired_with,omitempty" doc:"The id of the grid before it, if that is at right angles."`
	Crystals3D []centring.Position `json:"crystals_3d,omitzero" doc:"What the two grids both show, greatest total first."`
}

// A Loss is a run of frames with one fate.
type Loss struct {
	First  int    `json:"first_frame"`
	Last   int    `json:"last_frame"`
	Status string `json:"status" enum:"damaged,missing,failed"`
	Cause  string `json:"cause"`
}

// A HotPixel is strong in nearly every frame of a series.
type HotPixel struct {
	X      int `json:"x" doc:"Its column, from 0."`
	Y      int `json:"y"`
	Frames int `json:"frames" doc:"In how many it was strong."`
}

// A Note is a warning or a notice.
type Note struct {
	Time   time.Time `json:"time"`
	Series int       `json:"series_id,omitempty"`
	Text   string    `json:"text"`
}

// A Change made a version of the settings.
type Change struct {
	Version int            `json:"version"`
	Time    time.Time      `json:"time"`
	Patch   map[string]any `json:"patch"`
}
