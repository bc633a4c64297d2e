package h5data

import (
	"cmp"
	"errors"
	"iter"
	"path"
)

// A Visit is a node, or why a name or a group's list could not be read.
type Visit struct {
	Node
	Err error
}

// Walk yields what lies under a node, level by level, with the path of each name. It follows the names
// that a test accepts, and gives up after a few thousand.
func (n Node) Walk(follow func(name string) bool) iter.Seq2[string, Visit] {
	const maxVisits = 4096
	return func(yield func(string, Visit) bool) {
		queue, entered := []Node{n}, map[objectID]bool{n.id(): true} // hard links may form a loop
		for visits := 0; len(queue) > 0; queue = queue[1:] {
			names, err := queue[0].Names()
			if err != nil && !yield(queue[0].Path, Visit{Err: err}) {
				return
			}
			for _, name := range names {
				if !follow(name) {
					continue
				}
				if visits++; visits > maxVisits {
					return
				}
				child, err := queue[0].Find(name)
				if !yield(path.Join(queue[0].Path, name), Visit{child, err}) {
					return
				}
				if err == nil && child.IsGroup() {
					if id := child.id(); !entered[id] {
						queue, entered[id] = append(queue, child), true
					}
				}
			}
		}
	}
}

// Search returns the arrays that a walk finds and a test accepts, and the error of the first data set
// that has an array's dimensions and cannot be read, or of a link that dangles.
func (n Node) Search(accept func(*Array) bool) (found []*Array, first error) {
	seen := map[Ref]bool{}
	for _, child := range n.Walk(func(string) bool { return true }) {
		if first = cmp.Or(first, child.Err); child.Err != nil || seen[child.Ref()] || child.IsGroup() {
			continue
		}
		seen[child.Ref()] = true
		array, err := child.Array()
		if err == nil && accept(array) {
			found = append(found, array)
		} else if !errors.Is(err, errFewDimensions) {
			first = cmp.Or(first, err)
		}
	}
	return found, first
}
