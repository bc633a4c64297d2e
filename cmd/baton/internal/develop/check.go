package develop

import (
	"errors"
	"image"
	"slices"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// Encoding returns the module that gives a graph's picture its integers. It fails if the graph
// could develop no photo at all, as when its modules are out of order.
func Encoding(graph []modules.Module) (photo.Encode, error) {
	connected, err := modules.NewGraph(1, keepingSize(graph)...)
	if err != nil {
		return photo.Encode{}, err
	}
	stages, last, err := connected.Bind(anyPhoto, image.Rectangle{})
	if err != nil {
		return photo.Encode{}, err
	}
	encode, ok := stages[last].Module.(photo.Encode)
	if !ok {
		return encode, errors.New(`a photo's pipeline must end in a node with module = "encode"`)
	}
	return encode, nil
}

// anyPhoto is square, so that a turn leaves its size alone.
var anyPhoto = modules.Image{
	Sample: messages.Uint16, Channels: 1, Space: messages.Raw, Width: 1000, Height: 1000,
	Meta: &raw.Meta{
		Pattern: raw.Pattern{Width: 2, Height: 2, Colours: [raw.MaxPattern][raw.MaxPattern]uint8{{raw.Red, raw.Green}, {raw.Green, raw.Blue}}},
		Black:   raw.Levels{Width: 1, Height: 1, Channels: 1, Values: []float32{0}}, White: 4095,
		CameraBalance: [3]float32{1, 1, 1}, DaylightBalance: [3]float32{1, 1, 1},
		ToSRGB: [3][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
	},
}

// keepingSize clears the settings that may suit one photo and not another.
func keepingSize(graph []modules.Module) []modules.Module {
	graph = slices.Clone(graph)
	for i, module := range graph {
		node := modules.AsNode(module)
		switch node.Module.(type) {
		case photo.Crop:
			node.Module = photo.Crop{}
		case photo.Resize:
			node.Module = photo.Resize{}
		}
		graph[i] = node
	}
	return graph
}
