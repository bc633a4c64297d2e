package pipefile

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A place leads to a value in a document, by keys and positions in arrays.
type place []string

func (p place) key(key string) place { return append(slices.Clip(p), key) }
func (p place) index(i int) place    { return p.key(strconv.Itoa(i)) }

// A fault is an error whose line has yet to be looked up.
type fault struct {
	at  place
	err error
}

func (p place) faultf(format string, args ...any) *fault {
	return &fault{p, fmt.Errorf(format, args...)}
}

// suggest returns the end of a message about an unknown word: the likest known one, or else all of them.
func suggest(word string, known []string) string {
	if likest := likest(word, known); likest != "" {
		return fmt.Sprintf(": did you mean %q?", likest)
	}
	if len(known) == 0 {
		return ""
	}
	return ": there are " + strings.Join(known, ", ")
}

func likest(word string, known []string) (best string) {
	const longestWord = 64
	word = strings.ToLower(word[:min(len(word), longestWord)])
	least := max(2, len(word)/3) + 1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance < least && distance < len(word) {
			best, least = candidate, distance
		}
	}
	return best
}

// A finder looks for the key that shares the longest start with a place.
type finder struct {
	wanted         place
	shared, offset int
}

// lineOf returns the line of a place in a valid document, or of the nearest table round it.
func lineOf(text []byte, at place) int {
	f := finder{wanted: at}
	var parser unstable.Parser
	parser.Reset(text)
	var table place
	lengths := map[string]int{} // of arrays of tables
	for parser.NextExpression() {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			f.visit(table, expression)
			continue
		}
		table = nil
		for keys := expression.Key(); keys.Next() && len(table) <= len(at); {
			table = append(table, string(keys.Node().Data))
			f.consider(table, keys.Node())
			name := strings.Join(table, "\x00")
			if keys.IsLast() && expression.Kind == unstable.ArrayTable {
				lengths[name]++
			}
			if length := lengths[name]; length > 0 {
				table = table.index(length - 1)
				f.consider(table, keys.Node())
			}
		}
	}
	return 1 + bytes.Count(text[:f.offset], []byte("\n"))
}

func (f *finder) visit(at place, node *unstable.Node) {
	if len(at) >= len(f.wanted) {
		return
	}
	switch node.Kind {
	case unstable.KeyValue:
		for keys := node.Key(); keys.Next() && len(at) <= len(f.wanted); {
			at = at.key(string(keys.Node().Data))
			f.consider(at, keys.Node())
		}
		f.visit(at, node.Value())
	case unstable.InlineTable:
		for children := node.Children(); children.Next(); {
			f.visit(at, children.Node())
		}
	case unstable.Array:
		for i, children := 0, node.Children(); children.Next(); i++ {
			f.consider(at.index(i), children.Node())
			f.visit(at.index(i), children.Node())
		}
	default:
	}
}

func (f *finder) consider(at place, node *unstable.Node) {
	if len(at) > f.shared && len(at) <= len(f.wanted) && slices.Equal(at, f.wanted[:len(at)]) && node.Raw.Length > 0 {
		f.shared, f.offset = len(at), int(node.Raw.Offset)
	}
}
