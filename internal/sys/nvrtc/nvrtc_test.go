package nvrtc_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/sys/library"
	"github.com/pixelbaton/baton/internal/sys/nvrtc"
)

const (
	multiplyAdd = `extern "C" __global__ void multiply_add(float *v) { v[0] = v[1] * v[2] + v[3]; }`
	newestCUDA  = 13
)

func open(t *testing.T) *nvrtc.Compiler {
	t.Helper()
	compiler, err := nvrtc.Open(newestCUDA)
	if errors.Is(err, library.ErrMissing) && !strings.Contains(os.Getenv("BATON_REQUIRE"), "nvrtc") {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return compiler
}

func TestAKnownCardGetsMachineCode(t *testing.T) {
	image, err := open(t).Compile(multiplyAdd, 75)
	if err != nil || !strings.HasPrefix(image, "\x7fELF") || !strings.Contains(image, "multiply_add") {
		t.Errorf("Compile() = %.8q, %v", image, err)
	}
}

func TestAFutureCardGetsUnfusedPTX(t *testing.T) {
	ptx, err := open(t).Compile(multiplyAdd, 990)
	if err != nil || !strings.Contains(ptx, "mul.rn.f32") || strings.Contains(ptx, "fma") || strings.Contains(ptx, ".target sm_75") {
		t.Errorf("Compile() = %s, %v", ptx, err)
	}
}

func TestAnAncientCardIsRefused(t *testing.T) {
	if _, err := open(t).Compile(multiplyAdd, 20); err == nil || !strings.Contains(err.Error(), "capability 2.0") {
		t.Errorf("Compile(): %v", err)
	}
}

func TestAnErrorHoldsTheLog(t *testing.T) {
	_, err := open(t).Compile("\n\n#line 1 \"mine\"\n\nvoid f() { misspelt(); }", 75)
	if err == nil || !strings.Contains(err.Error(), `mine(2): error: identifier "misspelt" is undefined`) {
		t.Errorf("Compile(): %v", err)
	}
}

func TestAMissingLibraryNamesItsPackage(t *testing.T) {
	_, err := nvrtc.Open(newestCUDA)
	if err == nil {
		t.Skip("NVRTC is installed")
	}
	if !errors.Is(err, library.ErrMissing) || !strings.Contains(err.Error(), "package libnvrtc12") {
		t.Errorf("Open(): %v", err)
	}
}
