package nexus

// An Outline is what a file's rows have settled for those to come: the form of each data set, the profile's
// bins and the regions' names. It tells whether the file would refuse a row. Users do not need it.
type Outline struct {
	// results and series hold what is described by the caller.
	results, series *sheet
	axes            axes
}

// NewOutline returns that of a file with no rows.
func NewOutline() *Outline {
	return &Outline{results: newSheet("/entry/results"), series: newSheet("/entry/series")}
}

// Outline returns the file's as it is now, in a copy whose changes leave the file alone.
func (w *Writer) Outline() *Outline {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.tables == nil {
		return NewOutline()
	}
	own := w.tables.outline
	return &Outline{results: own.results.outline(), series: own.series.outline(), axes: own.axes}
}

// Admit notes a frame of a version of the settings, or says why a file would refuse it.
func (o *Outline) Admit(version int, frame Frame) error {
	if err := o.axes.admit(new(newRow(frame, nil, version))); err != nil {
		return err
	}
	_, err := o.results.prepare(frame.Results)
	return err
}

// AdmitSeries is Admit for a row of the table of series.
func (o *Outline) AdmitSeries(results Results) error {
	_, err := o.series.prepare(results)
	return err
}

// axes remembers the latest frames that had a profile and regions, since the file names their bins
// and regions only once.
type axes struct {
	profile, regions *row
	cake             cakeAxes
}

// admit refuses a row whose new settings have changed what a column means.
func (a *axes) admit(r *row) error {
	if err := a.admitProfile(r); err != nil {
		return err
	}
	if err := a.admitRegions(r); err != nil {
		return err
	}
	if r.Profile != nil {
		a.profile = r
	}
	if hasCake(*r) {
		a.cake = r.cake.cakeAxes
	}
	if len(r.Regions) > 0 {
		a.regions = r
	}
	return nil
}
