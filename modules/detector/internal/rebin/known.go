package rebin

import (
	"sync"

	"github.com/pixelbaton/baton/messages"
)

// A Matrix says which pixels each cell of a [Grid] has.
type Matrix struct {
	Layout
	Table *messages.Table
}

// A plan must give a table's size, which only building the matrix shows. So the layouts are remembered, and
// the latest matrices wait for their first upload. From then on, only the budgeted copies exist.
const (
	maxKnown   = 1024
	maxWaiting = 4
)

var known struct {
	sync.Mutex
	grids   map[messages.Key]func() (Layout, error)
	waiting [maxWaiting]builtMatrix
	builds  int
}

type builtMatrix struct {
	key  messages.Key
	data []byte
}

// Matrix returns the grid's, which takes long the first time.
func (g *Grid) Matrix() (Matrix, error) {
	key := messages.KeyOf(g.identity())
	layout, err := g.layout(key)()
	if err != nil {
		return Matrix{}, err
	}
	table := messages.LazyTable(key, layout.bytes(), func() []byte {
		data := takeWaiting(key)
		if data == nil {
			_, data, _ = g.build() // it succeeded before
		}
		return data
	})
	return Matrix{layout, table}, nil
}

func (g *Grid) layout(key messages.Key) func() (Layout, error) {
	known.Lock()
	defer known.Unlock()
	if known.grids[key] != nil {
		return known.grids[key]
	}
	if len(known.grids)%maxKnown == 0 {
		known.grids = map[messages.Key]func() (Layout, error){}
	}
	known.grids[key] = sync.OnceValues(func() (Layout, error) {
		layout, data, err := g.build()
		known.Lock()
		defer known.Unlock()
		known.waiting[known.builds%maxWaiting] = builtMatrix{key, data}
		known.builds++
		return layout, err
	})
	return known.grids[key]
}

// takeWaiting returns nil if the matrix is not there.
func takeWaiting(key messages.Key) []byte {
	known.Lock()
	defer known.Unlock()
	for i, built := range known.waiting {
		if built.key == key {
			known.waiting[i] = builtMatrix{}
			return built.data
		}
	}
	return nil
}
