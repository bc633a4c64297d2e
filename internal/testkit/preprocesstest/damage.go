package preprocesstest

import "bytes"

// A Damage is a way to write a block that every decoder must refuse, inside framing that is sound.
type Damage struct {
	Name  string
	Block func(planes []byte) []byte
}

// Damages lists the kinds of damage.
var Damages = []Damage{
	{"empty", func([]byte) []byte { return nil }},
	{"a byte too few", func(planes []byte) []byte { return Ordinary(0, planes[1:]) }},
	{"a byte too many", func(planes []byte) []byte { return Ordinary(0, append([]byte{0}, planes...)) }},
	{"cut short", func(planes []byte) []byte {
		block := Ordinary(0, planes)
		return block[:len(block)-1]
	}},
	{"cut in an offset", func(planes []byte) []byte { return append(AppendSequence(nil, planes[:4], 0, 0), 1) }},
	{"bytes after the end", func(planes []byte) []byte { return append(Ordinary(0, planes), 1, 0, 0) }},
	{"offset 0", func(planes []byte) []byte { return withMatch(planes, 2, 0, 4) }},
	{"offset before the start", func(planes []byte) []byte { return withMatch(planes, 2, 3, 4) }},
	{"offset far before the start", func(planes []byte) []byte { return withMatch(planes, 2, 65535, 4) }},
	{"match first", func(planes []byte) []byte { return withMatch(planes, 0, 1, 4) }},
	{"match past the end", func(planes []byte) []byte { return withMatch(planes, 2, 1, len(planes)+70000) }},
	{"literals past the input", func(planes []byte) []byte {
		block := AppendSequence(nil, planes, 0, 0)
		return block[:len(block)/2]
	}},
	{"endless literal length", func([]byte) []byte { return bytes.Repeat([]byte{255}, 300) }},
	{"endless match length", func([]byte) []byte { return append([]byte{0x1f, 7, 1, 0}, bytes.Repeat([]byte{255}, 300)...) }},
}

// In returns a [Compressor] that damages the numbered block and leaves the others to sound.
func (d Damage) In(bad int, sound Compressor) Compressor {
	return func(block int, planes []byte) []byte {
		if block == bad {
			return d.Block(planes)
		}
		return sound(block, planes)
	}
}

// withMatch returns a block with one match, whose other bytes are literals.
func withMatch(planes []byte, at, offset, length int) []byte {
	block := AppendSequence(nil, planes[:at], offset, length)
	return AppendSequence(block, planes[min(at+length, len(planes)):], 0, 0)
}
