package frames

import (
	"cmp"
	"slices"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
)

func (c *consumer) open() error {
	if err := c.openFiles(); err != nil {
		return err
	}
	if cmp.Or(c.SummaryFile, c.HotFile) != "" {
		files, err := newSummaryFiles(c.seriesList)
		if err != nil {
			return err
		}
		c.accounts = append(c.accounts, files)
	}
	page, err := c.openPage()
	if err != nil {
		return err
	}
	listeners := slices.Concat(c.accounts, c.files)
	c.tell = func(event string, value any) {
		for _, output := range listeners {
			if l, ok := output.(listener); ok {
				l.tell(event, value)
			}
		}
	}
	if c.served == nil {
		return nil
	}
	return c.served.start(c.seriesList, page)
}

func (c *consumer) openFiles() error {
	o, lines := c.Outputs, &allOf{}
	c.files = []output{plain{lines}}
	if o.Lines.Kept = o.Keeper != nil; o.Lines.Kept {
		lines, c.files[0] = o.Keeper.lines, o.Keeper
	}
	stdout, err := o.newLines(o.Console.results(), o.Format, o.Lines)
	if err != nil {
		return err
	}
	*lines, c.files = allOf{stdout}, append(c.files, &c.named)
	if o.RefinedGeometry != "" {
		if err := checkWritable(o.RefinedGeometry); err != nil {
			return err
		}
		c.files = append(c.files, &geometryFile{path: o.RefinedGeometry, tally: c.tally, notify: o.Console.Notify})
	}
	if o.Results.Path != "" {
		file, err := newResultsFile(o.Results.Path, o)
		if err != nil {
			return err
		}
		c.files = append(c.files, file)
	}
	if o.ProfileFiles.Names != nil {
		if c.profiles, err = newProfileFiles(c.seriesList); err != nil {
			return err
		}
		c.files = append(c.files, c.profiles)
	}
	if o.CrystFEL != "" {
		file, err := newCrystFELFile(o.CrystFEL, o)
		if err != nil {
			return err
		}
		c.files = append(c.files, file)
	}
	// Outputs close in order. Merging takes long, so the files that it could be done again from come first.
	if o.Merging.Path != "" {
		if c.tally.merge, err = newMergeOutput(o.Merging, o); err != nil {
			return err
		}
		c.files = append(c.files, c.tally.merge)
	}
	if o.Publish != "" {
		publisher, err := newPublisher(o)
		if err != nil {
			return err
		}
		if *lines = append(allOf{publisher}, *lines...); o.PublishSeries {
			c.files = append(c.files, publishedSeries{publisher})
		}
	}
	return nil
}

// openPage returns nil if there is none.
func (c *consumer) openPage() (*report.Report, error) {
	if c.Report == "" && !c.serves() {
		return nil, nil
	}
	options := viewer.Options{System: c.System, Files: c.Files, Budget: cmp.Or(c.Serving.Memory, viewer.DefaultBudget), Locate: c.locate}
	if c.live() {
		options.Retain = c.Stream.Retain
	}
	c.frames = viewer.NewStore(options)
	reporter, err := newReporter(c.seriesList, c.frames)
	if err != nil {
		return nil, err
	}
	if c.accounts = append(c.accounts, reporter); c.serves() {
		if c.served, err = newServed(c.seriesList, c.frames); err != nil {
			return nil, err
		}
		c.accounts = append(c.accounts, c.served)
	}
	return reporter.report, nil
}
