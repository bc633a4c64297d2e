package filter

import (
	_ "embed"
	"fmt"
	"reflect"
	"strings"

	"github.com/pixelbaton/baton/kernels"
)

// Each source names types that its maker defines, and has BODY where the user's code goes.
var (
	//go:embed input.cuh
	inputCode string
	//go:embed filter.cuh
	filterCode string
	//go:embed reduction.cuh
	reductionCode string
)

// inDialect spells a Go type of sample as the prelude does.
var inDialect = strings.NewReplacer("float32", "float", "uint", "u", "int", "i")

// sourceOf puts a program together. The compiler's messages count lines from the start of the body.
func sourceOf(settings layout, a, b, definitions, code, body string) string {
	return fmt.Sprintf("typedef %s First_;\ntypedef %s Second_;\n", inDialect.Replace(a), inDialect.Replace(b)) + definitions +
		settings.declaration() + adapters + inputCode + strings.Replace(code, "BODY", "#line 1\n"+settings.adapt(body), 1)
}

func filterSource(settings layout, a, b, out, body string) string {
	return sourceOf(settings, a, b, fmt.Sprintf("typedef %s Out_;\n", inDialect.Replace(out)), filterCode, body)
}

func filterPasses[S any](p *params[S], settings layout, target kernels.Target) []kernels.Pass {
	across := min(32, target.MaxThreads)
	down := min(8, target.MaxThreads/across)
	return []kernels.Pass{{
		Entry: "run_filter", Params: p.bytes(settings), Threads: [3]int{across, down},
		Groups: [3]int{kernels.GroupsFor(int(p.out.Width), across), kernels.GroupsFor(int(p.out.Height), down), p.frames},
	}}
}

func reductionSource(settings layout, in string, floats bool, folds []Fold, body string) string {
	var list strings.Builder
	for _, fold := range folds {
		fmt.Fprintf(&list, "%d, ", fold)
	}
	definitions := fmt.Sprintf("enum { SUM_ = %d, MIN_ = %d, LANES_ = %d, TERMS_ = %d };\nCONSTANT int folds_[] = { %s};\n", Sum, Min, lanes, len(folds), &list)
	if floats {
		definitions += "#define FLOATS_\n"
	}
	return sourceOf(settings, in, in, definitions, reductionCode, body)
}

func reductionPasses[S any](p *params[S], settings layout) []kernels.Pass {
	bytes, threads := p.bytes(settings), [3]int{lanes}
	return []kernels.Pass{
		{Entry: "fold_rows", Params: bytes, Threads: threads, Groups: [3]int{int(p.out.Height), 1, p.frames}, Buffers: []int{0, 2}},
		{Entry: "fold_frames", Params: bytes, Threads: threads, Groups: [3]int{1, 1, p.frames}, Buffers: []int{2, 3}},
	}
}

// bytes returns the params as input.cuh declares them.
func (p *params[S]) bytes(settings layout) []byte {
	windows := kernels.AsBytes([]window{p.in[0], p.in[1], p.out}) // a multiple of 8 bytes
	all := make([]byte, len(windows)+settings.bytes)
	settings.put(all[copy(all, windows):], reflect.ValueOf(&p.settings).Elem())
	return all
}
