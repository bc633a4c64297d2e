package picture

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

var big = binary.BigEndian

// The XYZ of red, green and blue, adapted from D65 to D50 by the Bradford method.
var (
	sRGBPrimaries = [3][]float64{{0.43604, 0.22249, 0.01392}, {0.38511, 0.71690, 0.09707}, {0.14305, 0.06061, 0.71391}}
	p3Primaries   = [3][]float64{{0.51512, 0.24119, -0.00105}, {0.29198, 0.69224, 0.04188}, {0.15710, 0.06657, 0.78407}}
)

// profile returns an ICC version 2 display profile, which every reader knows, with the picture's
// primaries and either the curve of sRGB or none.
func (p *Picture) profile() []byte {
	const headerBytes, entryBytes = 128, 12
	name, primaries, curve := "sRGB", sRGBPrimaries, sRGBCurve()
	if p.P3 {
		name, primaries = "Display P3", p3Primaries
	}
	if p.Linear {
		name, curve = "Linear "+name, tagged("curv", make([]byte, 4)) // no points: the identity
	}
	d50 := fixed(0.9642, 1, 0.8249)
	tags := []struct {
		names []string
		data  []byte
	}{
		// The empty Unicode and Macintosh descriptions take 78 bytes.
		{[]string{"desc"}, tagged("desc", big.AppendUint32(nil, uint32(len(name)+1)), []byte(name+"\x00"), make([]byte, 78))},
		{[]string{"cprt"}, tagged("text", []byte("No copyright, use freely\x00"))},
		{[]string{"wtpt"}, tagged("XYZ ", d50)},
		{[]string{"rXYZ"}, tagged("XYZ ", fixed(primaries[0]...))},
		{[]string{"gXYZ"}, tagged("XYZ ", fixed(primaries[1]...))},
		{[]string{"bXYZ"}, tagged("XYZ ", fixed(primaries[2]...))},
		{[]string{"rTRC", "gTRC", "bTRC"}, curve},
	}
	const entries = 9
	table, body := big.AppendUint32(nil, entries), []byte{}
	for _, tag := range tags {
		for _, name := range tag.names {
			table = big.AppendUint32(append(table, name...), uint32(headerBytes+4+entries*entryBytes+len(body)))
			table = big.AppendUint32(table, uint32(len(tag.data)))
		}
		body = slices.Concat(body, tag.data, make([]byte, -len(tag.data)&3))
	}
	header := make([]byte, headerBytes)
	big.PutUint32(header, uint32(headerBytes+len(table)+len(body)))
	copy(header[8:], "\x02\x10\x00\x00"+"mntr"+"RGB "+"XYZ ")
	copy(header[24:], "\x07\xd0\x00\x01\x00\x01") // made on 1 January 2000, so that files are reproducible
	copy(header[36:], "acsp")
	copy(header[68:], d50)
	return slices.Concat(header, table, body)
}

// sRGBCurve samples the decoding function of IEC 61966-2-1.
var sRGBCurve = sync.OnceValue(func() []byte {
	const points = 1024
	data := big.AppendUint32(nil, points)
	for i := range points {
		encoded := float64(i) / (points - 1)
		light := encoded / 12.92
		if encoded > 0.04045 {
			light = math.Pow((encoded+0.055)/1.055, 2.4)
		}
		data = big.AppendUint16(data, uint16(math.Round(light*math.MaxUint16)))
	}
	return tagged("curv", data)
})

func tagged(kind string, parts ...[]byte) []byte {
	return append([]byte(kind+"\x00\x00\x00\x00"), slices.Concat(parts...)...)
}

func fixed(values ...float64) (data []byte) {
	for _, value := range values {
		data = big.AppendUint32(data, uint32(int32(math.Round(value*(1<<16)))))
	}
	return data
}
