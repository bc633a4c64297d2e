package preprocess_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/kernels/preprocess/internal/preprocesstest"
)

func TestHostMatchesReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		batch := preprocesstest.Batches(preprocesstest.Options{Damage: true}).Draw(t, "batch")
		params, buffers := batch.Launch()
		if err := preprocess.RunOnHost(kernels.Call{Params: params, Buffers: buffers, Parallel: kernels.Serial}); err != nil {
			t.Fatal(err)
		}
		if err := batch.Check(buffers); err != nil {
			t.Fatal(err)
		}
	})
}
