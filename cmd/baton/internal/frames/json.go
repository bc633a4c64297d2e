package frames

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/pixelbaton/baton/modules/detector"
)

// A jsonLine is written by hand, since its keys have a fixed order and it must be quick.
type jsonLine []byte

// key starts a member of the object that is open.
func (l jsonLine) key(name string) jsonLine {
	if l[len(l)-1] != '{' {
		l = append(l, ',')
	}
	return append(append(append(l, '"'), name...), '"', ':')
}

func (l jsonLine) raw(text string) jsonLine { return append(l, text...) }

func (l jsonLine) integer(value int64) jsonLine { return strconv.AppendInt(l, value, 10) }

func (l jsonLine) integerIf(known bool, value int64) jsonLine {
	if !known {
		return l.raw("null")
	}
	return l.integer(value)
}

// number writes seven significant digits, and NaN as null.
func (l jsonLine) number(value float64) jsonLine {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return l.raw("null")
	}
	return strconv.AppendFloat(l, value, 'g', 7, 64)
}

func (l jsonLine) text(value string) jsonLine {
	for _, b := range []byte(value) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted, _ := json.Marshal(value) // a string cannot fail
			return append(l, quoted...)
		}
	}
	return l.raw(`"`).raw(value).raw(`"`)
}

func (l jsonLine) list(length int, item func(l jsonLine, i int) jsonLine) jsonLine {
	l = l.raw("[")
	for i := range length {
		if i > 0 {
			l = l.raw(",")
		}
		l = item(l, i)
	}
	return l.raw("]")
}

// appendJSON adds a record's line, without the line break.
func (c Columns) appendJSON(line []byte, r *Record) []byte {
	l := jsonLine(line).raw("{").key("frame").integer(int64(r.Frame))
	if c.Summed {
		l = l.key("summed").integer(int64(r.Summed))
	}
	if c.Series {
		l = l.key("series").raw(r.Origin.Series)
	}
	if c.Channel || r.Origin.Channel != "" {
		l = l.key("channel").text(r.Origin.Channel)
	}
	if c.File {
		l = l.key("file").text(r.Origin.File)
	}
	if l = l.key("status").text(string(r.Status)); r.Status != OK {
		return l.key("cause").text(r.Cause).raw("}")
	}
	l = l.key("device").text(r.Device)
	if s := r.Stats; s != nil {
		l = l.key("masked").integer(int64(s.Masked)).key("error").integer(int64(s.Error)).key("saturated").integer(int64(s.Saturated)).
			key("min").integerIf(s.Valid > 0, int64(s.Min)).key("max").integerIf(s.Valid > 0, int64(s.Max)).key("sum").integer(s.Sum)
	}
	if r.CRC32 != "" {
		l = l.key("crc32").text(r.CRC32)
	}
	if r.Spots != nil {
		l = l.spots(r.Spots, c.StrongChecksum)
	}
	if r.Regions != nil {
		l = l.key("regions").list(len(r.Regions), func(l jsonLine, i int) jsonLine { return l.region(r.Regions[i]) })
	}
	if c.Profile && r.Profile != nil {
		l = l.key("profile").profile(r.Profile, c.Means)
	}
	return l.raw("}")
}

// resolutionOf returns NaN where there is no estimate.
func resolutionOf(spots *detector.SpotList) float64 {
	if spots.Resolution == 0 {
		return math.NaN()
	}
	return spots.Resolution
}

func (l jsonLine) spots(s *detector.SpotList, checksum bool) jsonLine {
	l = l.key("strong").integer(int64(s.Strong)).key("spots").integer(int64(len(s.Spots))).
		key("hit").raw(strconv.FormatBool(s.Hit)).key("resolution").number(resolutionOf(s))
	if checksum {
		l = l.key("strong_crc32").text(hex32(s.StrongCRC32))
	}
	return l
}

func (l jsonLine) region(r detector.RegionSum) jsonLine {
	return l.raw("{").key("name").text(r.Region.Label()).key("sum").integer(r.Sum).key("count").integer(r.Count).
		key("saturated").integer(r.Saturated).key("max").integerIf(r.Count+r.Saturated > 0, int64(r.Max)).
		key("x").number(r.X).key("y").number(r.Y).raw("}")
}

func (l jsonLine) profile(p *Profile, means bool) jsonLine {
	l = l.raw("{").key("unit").text(p.Unit).key("min").number(p.Min).key("max").number(p.Max).
		key("sum").list(len(p.Sum), func(l jsonLine, i int) jsonLine { return l.integer(p.Sum[i]) }).
		key("count").list(len(p.Sum), func(l jsonLine, i int) jsonLine { return l.integer(p.Count[i]) })
	if means {
		l = l.key("mean").list(len(p.Sum), func(l jsonLine, i int) jsonLine { return l.number(float64(p.Sum[i]) / p.Weight[i]) })
	}
	return l.raw("}")
}
