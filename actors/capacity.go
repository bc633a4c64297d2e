package actors

import "maps"

// A capacity that an overflow raised is kept for so many runs, as neighbouring frames are alike.
// Each time that it proves to have been dropped too soon, it is kept twice as long.
const capacityPatience = 64

// capacities holds by position the items that new steps make room for. It never changes.
type capacities struct{ items map[int]int }

// An overflow is a step's wish for more room.
type overflow struct{ position, items int }

// overflows remembers those of a pipeline.
type overflows struct {
	usual  *capacities
	raised map[int]*raising
}

type raising struct{ age, patience int }

func newOverflows() overflows {
	return overflows{&capacities{map[int]int{}}, map[int]*raising{}}
}

// age counts one more run.
func (o *overflows) age() {
	for position, r := range o.raised {
		switch r.age++; {
		case r.age == r.patience+1:
			o.set(position, 0)
		case r.age > 2*r.patience:
			delete(o.raised, position)
		}
	}
}

func (o *overflows) raise(wish overflow) {
	switch r := o.raised[wish.position]; {
	case r == nil:
		o.raised[wish.position] = &raising{patience: capacityPatience}
	case r.age > r.patience:
		r.age, r.patience = 0, 2*r.patience
	default:
		r.age = 0
	}
	if wish.items > o.usual.items[wish.position] {
		o.set(wish.position, wish.items)
	}
}

func (o *overflows) set(position, items int) {
	o.usual = &capacities{maps.Clone(o.usual.items)}
	o.usual.items[position] = items
}
