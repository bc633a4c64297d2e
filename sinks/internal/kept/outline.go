package kept

import "github.com/pixelbaton/baton/formats/nexus"

// A resultsOutline knows what a master's tables take before they do, since rows reach them only in a commit.
type resultsOutline struct {
	*nexus.Outline

	// first is the version of the settings of the first row. Any row of the version settled fits. Either is -1 at first.
	first, settled int
}

func newResultsOutline() resultsOutline {
	return resultsOutline{Outline: nexus.NewOutline(), first: -1, settled: -1}
}

// admit refuses a frame only for the sake of rows of other settings, since a new master would not help otherwise.
func (o *resultsOutline) admit(f *Frame, version int) error {
	if f.Sketch == nil || version == o.settled {
		return nil
	}
	if o.first < 0 {
		o.first = version
	}
	row := f.Frame
	whole := f.Sketch(&row)
	if err := o.Admit(version, row); err != nil && version != o.first {
		return err
	}
	if whole {
		o.settled = version
	}
	return nil
}
