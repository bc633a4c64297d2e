package frames

import (
	"strconv"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/profiles"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// CheckProfileFiles refuses a graph whose profiles the files could not hold.
func CheckProfileFiles(names []profiles.Name, graph []modules.Module, live bool) error {
	var settings *detector.Profile
	if found, ok := find[detector.Profile](graph); ok {
		settings = &found
	}
	for _, name := range names {
		if err := name.Check(settings, live); err != nil {
			return err
		}
	}
	return nil
}

// profileFiles gives their writer each frame that has a profile.
type profileFiles struct {
	*profiles.Writer
	list *seriesList

	// series is the latest. master is its file, and is empty for image files, all of which make one series.
	series profiles.Series
	master string
	ended  bool

	// treatment is that of the latest frame, which had these settings and this origin, but for the file.
	treatment *profiles.Treatment
	version   int
	origin    Origin
}

func newProfileFiles(list *seriesList) (*profileFiles, error) {
	writer, err := profiles.NewWriter(list.ProfileFiles.Names, list.ProfileFiles.Spared, list.Console.Notify)
	if err != nil {
		return nil, err
	}
	return &profileFiles{Writer: writer, list: list, ended: true}, nil
}

func (p *profileFiles) add(r *Record) error {
	profile, ok := baton.Value[detector.RadialProfile](r.Result)
	if !ok || r.Status != sinks.OK || r.EndsSeries {
		return nil
	}
	file, lastFile, master := r.Origin.File, "", ""
	if placeOf(r).Dataset != "" {
		if file = r.seriesName(); !p.list.Scans.joined {
			master = file
		}
	} else if r.Batch != nil && r.Batch.Parts != nil {
		if meta, ok := r.Batch.Parts[len(r.Batch.Parts)-1].Image.Meta.(*frame.Meta); ok {
			lastFile = meta.File
		}
	}
	if p.ended || master != p.master {
		p.series = profiles.Series{Count: p.series.Count + 1, Name: r.Origin.Series, Live: r.Origin.Series != ""}
		if p.master, p.ended = master, false; !p.series.Live {
			p.series.Name = strconv.Itoa(p.series.Count)
		}
	}
	return p.Add(profiles.Frame{
		Number: r.Frame, Frames: r.frames(), Series: p.series, Channel: r.Origin.Channel, File: file, LastFile: lastFile,
		Treatment: p.treatmentOf(r), Profile: profile,
	})
}

func (p *profileFiles) treatmentOf(r *Record) *profiles.Treatment {
	origin := r.Origin
	if origin.File = ""; p.treatment == nil || r.Settings.Version != p.version || origin != p.origin {
		p.treatment, p.version, p.origin = &profiles.Treatment{Mask: origin.MaskFrom, Place: origin.place}, r.Settings.Version, origin
		p.treatment.Settings, _ = find[detector.Profile](r.Settings.Graph)
		if series := r.series(); series != nil {
			p.treatment.Names = series.Names
		}
	}
	return p.treatment
}

// end writes the means of a stream's series, or of a run that was cut off. The next frame gives any failure, and so does Close.
func (p *profileFiles) end(partial bool) {
	if p != nil {
		p.ended = true
		_ = p.End(partial)
	}
}

func (p *profileFiles) Close() error {
	if err := p.End(false); err != nil {
		return err
	}
	for _, line := range p.Written() {
		p.list.tally.wrote("profile", line)
	}
	return nil
}
