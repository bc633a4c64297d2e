package preprocesstest

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"
)

// Options bounds what [Batches] draws.
type Options struct {
	MaxPixels int  // in a frame; 0 means 20,000
	MaxFrames int  // 0 means 4
	Damage    bool // whether some chunks have bad blocks
}

// Batches draws batches of absent, plain and compressed frames, of every type, with sizes near
// the edges of vectors and blocks, and values near the edges of the rule.
func Batches(options Options) *rapid.Generator[*Batch] {
	return rapid.Custom(func(t *rapid.T) *Batch {
		// Bulk data comes from one drawn seed, since a draw for each pixel would be too slow.
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		pixels := drawPixels(t, random, cmp.Or(options.MaxPixels, 20000))
		batch := &Batch{Pixels: pixels, Rule: drawRule(t, random, pixels)}
		for range rapid.IntRange(1, cmp.Or(options.MaxFrames, 4)).Draw(t, "frames") {
			batch.Frames = append(batch.Frames, drawFrame(t, random, batch, options.Damage))
		}
		return batch
	})
}

func drawPixels(t *rapid.T, random *rand.Rand, most int) int {
	unit := rapid.SampledFrom([]int{1, 4096, 512, 0}).Draw(t, "pixel unit")
	if unit == 0 {
		return rapid.IntRange(1, min(most, 600)).Draw(t, "pixels")
	}
	beyond := rapid.SampledFrom([]int{0, -1, 1, 8}).Draw(t, "pixels beyond")
	return max(1, min(most, (1+random.IntN(max(most/unit, 1)))*unit+beyond))
}

func drawRule(t *rapid.T, random *rand.Rand, pixels int) Rule {
	kind := rapid.SampledFrom(Types).Draw(t, "type")
	top, power := kind.NoLimit(), int32(1)<<random.IntN(8*kind.Bytes-1)
	limits := []int32{top, 1 + random.Int32N(top), power, power + 1, power - 1, 100, top - 1}
	if kind.Signed {
		limits = append(limits, -power)
	}
	rule := Rule{Type: kind, Limit: rapid.SampledFrom(limits).Draw(t, "limit"), MaskNegative: rapid.Bool().Draw(t, "mask negative")}
	rule.Underload = rapid.SampledFrom([]int32{0, 0, 0, 0, 0, 0, 1, -1, power, -power, top, 5, -70000}).Draw(t, "underload")
	if share := rapid.SampledFrom([]float64{0, 0.001, 0.1, 0.9}).Draw(t, "masked share"); share > 0 {
		rule.Masked = make([]bool, 0, pixels)
		for length := range runs(random, pixels) {
			whole := random.IntN(8) == 0
			for range length {
				rule.Masked = append(rule.Masked, whole || random.Float64() < share)
			}
		}
	}
	return rule
}

func drawFrame(t *rapid.T, random *rand.Rand, batch *Batch, damage bool) Frame {
	form := rapid.SampledFrom([]string{"ordinary", "erratic", "plain", "ordinary", "byte offsets", "absent"}).Draw(t, "form")
	if form == "absent" {
		return Frame{}
	}
	frame := Frame{Values: Values(random, batch.Rule, batch.Pixels), Gap: rapid.IntRange(0, 19).Draw(t, "gap")}
	if frame.ByteOffsets = form == "byte offsets"; frame.ByteOffsets || form == "plain" {
		return frame
	}
	compress := Ordinary
	if form == "erratic" {
		compress = Erratic(random)
	}
	sizes := []int{8192 / batch.Type.Bytes, 4096, 8 * (1 + random.IntN(700)), 512, 128, 8, 16384, 1 << 20}
	blockPixels := rapid.SampledFrom(sizes).Draw(t, "block pixels")
	if blocks := (batch.Pixels/8*8 + blockPixels - 1) / blockPixels; damage && blocks > 0 {
		for range rapid.IntRange(0, 2).Draw(t, "bad blocks") {
			bad := random.IntN(blocks)
			compress = Damages[random.IntN(len(Damages))].In(bad, compress)
			frame.BadBlocks = append(frame.BadBlocks, uint32(bad)+1)
		}
		slices.Sort(frame.BadBlocks)
	}
	frame.Chunk = Chunk(batch.Type.Store(frame.Values), batch.Type.Bytes, blockPixels, compress)
	return frame
}

// Values returns a frame made of runs: flat ones, gaps, sparse counts and noise of every depth,
// some with values at the edges of the rule strewn in.
func Values(random *rand.Rand, rule Rule, pixels int) []int64 {
	kind, limit := rule.Type, int64(rule.Limit)
	edges := []int64{
		kind.Min(), kind.Min() + 1, kind.Max(), kind.Max() - 1, limit - 1, limit, limit + 1, int64(rule.Underload) - 1, int64(rule.Underload),
		-1, 0, 127, 128, 254, 255, 256, 1<<15 - 1, 1 << 15, 1<<16 - 1, 1 << 16, 1<<31 - 1, 1 << 31,
	}
	values := make([]int64, 0, pixels)
	for length := range runs(random, pixels) {
		base := []int64{0, 0, 0, 0, 5, kind.Marker(), kind.Min(), edges[random.IntN(len(edges))]}[random.IntN(8)]
		noise := int64(1) << []int{0, 1, 3, 7, 8, random.IntN(8*kind.Bytes + 1)}[random.IntN(6)]
		noisy := []float64{1, 1, 0.02}[random.IntN(3)]
		edgy := []float64{0, 0, 0.002, 0.3}[random.IntN(4)]
		for range length {
			value := base
			if chance := random.Float64(); chance < edgy {
				value = edges[random.IntN(len(edges))]
			} else if 1-chance <= noisy {
				value += random.Int64N(noise)
			}
			values = append(values, max(kind.Min(), min(kind.Max(), value)))
		}
	}
	return values
}

// runs yields lengths, short and long, that add up to a total.
func runs(random *rand.Rand, total int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for total > 0 {
			length := min(total, 1+random.IntN(2<<random.IntN(14)))
			if !yield(length) {
				return
			}
			total -= length
		}
	}
}
