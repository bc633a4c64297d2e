package nexus

import (
	"errors"
	"fmt"
	"slices"
)

// Reconfigure is as [Writer.Reconfigure].
func (t *Tables) Reconfigure(version int, settings string) {
	if version == t.version {
		return
	}
	t.version = version
	if group := fmt.Sprintf("/entry/process/settings_%d", version); version != 0 && !slices.Contains(t.groups, group) {
		t.writeSettings(group, settings)
	}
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
