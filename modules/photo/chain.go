package photo

import (
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/orient"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A chain is modules that tile, each of which takes the picture of the one before.
type chain []modules.Module

func (chain) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// A link is a module of a chain, with its pictures.
type link struct {
	modules.Module
	in, out modules.Image
}

// An idler is a module that only copies some pictures.
type idler interface {
	isIdle(input modules.Image) bool
}

// bind returns the links that have something to do.
func (c chain) bind(picture modules.Image) (links []link, err error) {
	for _, module := range c {
		// What cannot be converted is left for the next module to refuse, under its own name.
		if space, ok := module.(conversion); ok && (space == conversion(messages.NoSpace) || space == conversion(picture.Space) || !colours.accepts(picture)) {
			continue
		}
		out, err := module.Output([]modules.Image{picture})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nameOf(module), err)
		}
		if idler, ok := module.(idler); !ok || len(links) == 0 || !idler.isIdle(picture) {
			links = append(links, link{module, picture, out})
		}
		picture = out
	}
	links[len(links)-1].out = picture
	return links, nil
}

// narrowed returns links with the regions that a region of the last picture needs.
func narrowed(links []link, region image.Rectangle) []link {
	links = slices.Clone(links)
	for i := range slices.Backward(links) {
		links[i].out.Region = region
		region = modules.Needs(links[i].Module, region, []modules.Image{links[i].in})[0]
		links[i].in.Region = region
	}
	return links
}

func (c chain) Output(inputs []modules.Image) (modules.Image, error) {
	links, err := c.bind(inputs[0])
	if err != nil {
		return modules.Image{}, err
	}
	return links[len(links)-1].out, nil
}

func (c chain) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	links, _ := c.bind(inputs[0]) // Output has checked
	return []image.Rectangle{narrowed(links, region)[0].in.Region}
}

// bandBytes is about the most that a picture of one band takes. Smaller bands spend more on overlap.
const bandBytes = 16 << 20

func (c chain) Plan(step *modules.Step) error {
	links, err := c.bind(step.Inputs[0].Image)
	if err != nil {
		return err
	}
	bands := cut(links, step.Output.Region, 1)
	if step.Target.Backend == kernels.CPU {
		bands = cutSmall(links, step.Output.Region)
	}
	size := largest(slices.Concat(bands...))
	spare := [2]modules.Buffer{step.Scratch(size), step.Scratch(size)}
	for _, band := range bands {
		if err := planBand(step, band, spare); err != nil {
			return err
		}
	}
	return nil
}

func cut(links []link, region image.Rectangle, count int) [][]link {
	bands := make([][]link, count)
	for i := range bands {
		top, bottom := region.Min.Y+i*region.Dy()/count, region.Min.Y+(i+1)*region.Dy()/count
		bands[i] = narrowed(links, image.Rect(region.Min.X, top, region.Max.X, bottom))
	}
	return bands
}

// cutSmall takes fewer bands where those of bandBytes would overlap so far, as after a turn, that they double the work.
func cutSmall(links []link, region image.Rectangle) [][]link {
	whole := largest(narrowed(links, region))
	for count := min(int(whole/bandBytes)+1, region.Dy()); ; count = count * 2 / 3 {
		bands, work := cut(links, region, count), int64(0)
		for _, band := range bands {
			work += largest(band)
		}
		if work <= 2*whole {
			return bands
		}
	}
}

func largest(links []link) (bytes int64) {
	for _, l := range links {
		bytes = max(bytes, l.out.Bytes())
	}
	return bytes
}

// planBand passes a band to and fro between two buffers, and then to its place in the output.
func planBand(step *modules.Step, band []link, spare [2]modules.Buffer) error {
	from, whole := step.Inputs[0], band[len(band)-1].out.Region == step.Output.Region
	for i, l := range band {
		to := spare[i%2]
		from.Meta = l.in.Meta // which a module that was left out may have changed
		if to.Image = l.out; whole && i == len(band)-1 {
			to = step.Output
		}
		if err := step.Run(l.Module, []modules.Buffer{from}, to); err != nil {
			return err
		}
		from = to
	}
	if !whole {
		offset := int64(from.Region.Min.Y-step.Output.Region.Min.Y) * from.RowBytes()
		step.Launch(orient.Paste, orient.Span{Offset: offset, Bytes: from.Bytes()}, from, step.Output)
	}
	return nil
}

// A conversion is a change of colour space as a link of its own, so that it needs no scratch.
type conversion messages.Space

func (conversion) Traits() modules.Traits { return modules.Traits{Tiles: true} }

func (c conversion) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(struct{}{}, colours, inputs)
	output.Space = messages.Space(c)
	return output, err
}

func (conversion) Plan(step *modules.Step) error {
	return metaOf(step.Inputs[0].Image).Convert(step, step.Inputs[0], step.Output)
}
