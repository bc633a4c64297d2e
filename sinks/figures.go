package sinks

import (
	"math"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/schema"
	"github.com/pixelbaton/baton/modules"
)

// A Figure is a result that is one number, under its name in CSV.
type Figure struct {
	Name, Unit, Help string

	// Value is NaN if it is unknown. True is 1, and a list is its length.
	Value float64

	// Whole says that the value counts something, or is true or false.
	Whole bool
}

// Figures reads the results that are single numbers, for a program's own charts and metrics.
type Figures struct {
	catalogue *catalogue
	parts     []part
	figures   []Figure
}

// NewFigures returns a reader for the results of a graph.
func NewFigures(graph []modules.Module) (*Figures, error) {
	c, err := newCatalogue(graph, 0)
	if err != nil {
		return nil, err
	}
	f := &Figures{}
	f.arrange(c)
	return f, nil
}

func (f *Figures) arrange(c *catalogue) {
	*f = Figures{catalogue: c}
	for _, p := range c.frames.partsOf(0, len(c.frames.entries), schema.Report) {
		if field := p.field; p.single() && field.Kind != schema.Text {
			f.parts = append(f.parts, p)
			f.figures = append(f.figures, Figure{Name: p.name, Unit: field.Unit, Help: field.Help, Whole: field.Kind != schema.Float || field.Whole})
		}
	}
	c.frames.showOnly(f.parts)
}

// Of returns a frame's figures, which are valid until the next call. Every frame has the same ones
// while the settings stay, and the end of a series has none.
func (f *Figures) Of(result *baton.Result) ([]Figure, error) {
	if result.EndsSeries {
		return nil, nil
	}
	if next, err := f.catalogue.after(result.Settings); err != nil {
		return nil, err
	} else if next != nil {
		f.arrange(next)
	}
	if err := f.catalogue.frames.read(result); err != nil {
		return nil, err
	}
	for i := range f.parts {
		switch value, figure := f.parts[i].in(&f.catalogue.frames), &f.figures[i]; {
		case !value.IsValid():
			figure.Value = math.NaN()
		case f.parts[i].field.Kind == schema.List:
			figure.Value = float64(value.Len())
		default:
			figure.Value, _ = schema.Number(value)
		}
	}
	return f.figures, nil
}
