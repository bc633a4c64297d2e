package nexus

import (
	"errors"
	"fmt"
	"slices"
)

// Reconfigure marks the frames that are added from now on with a version of the settings, and records
// those, as TOML. Version 0 is that of [Options].
func (w *Writer) Reconfigure(version int, settings string) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.start()
	if w.version = version; w.err != nil || version == 0 {
		return w.err
	}
	if group := fmt.Sprintf("/entry/process/settings_%d", version); !slices.Contains(w.groups, group) {
		if w.fail(w.reserve(len(settings))); w.err == nil {
			w.writeSettings(group, settings)
			w.fail(w.file.Flush())
		}
	}
	return w.err
}

func (c *contents) writeSettings(group, settings string) {
	c.group(group, "NXnote")
	c.file.Value(group+"/type", "application/toml")
	c.file.Value(group+"/data", settings)
}

// axes remembers the latest frames that had a profile and regions, since the file names their bins
// and regions only once.
type axes struct{ profile, regions *row }

// admit refuses a row whose new settings have changed what a column means.
func (a *axes) admit(r *row) error {
	if last, p := a.profile, r.Profile; last != nil && p != nil && last.version != r.version {
		if was := last.Profile; p.Unit != was.Unit || p.Min != was.Min || p.Max != was.Max || len(p.Sum) != len(was.Sum) {
			return errors.New("the new settings change the profile's bins, and the file has one axis")
		}
	}
	if last := a.regions; last != nil && len(r.Regions) > 0 && last.version != r.version {
		if !slices.EqualFunc(last.Regions, r.Regions, func(a, b Region) bool { return a.Name == b.Name }) {
			return errors.New("the new settings change the regions' names, and the file has one list of them")
		}
	}
	if r.Profile != nil {
		a.profile = r
	}
	if len(r.Regions) > 0 {
		a.regions = r
	}
	return nil
}
