package kerneltest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/corpus"
)

// Read returns the content of a file.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// EachWorkload runs a benchmark for each workload in the folder that BATON_FRAMES names.
// A workload is NAME.bslz4, a chunk; NAME.mask, a byte a pixel; and NAME.json, its shape and right
// result. The benchmark gets their path without the extension.
func EachWorkload(b *testing.B, benchmark func(b *testing.B, name string)) {
	folder := os.Getenv("BATON_FRAMES")
	if folder == "" {
		b.Skip("BATON_FRAMES does not name a folder of workloads")
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.bslz4"))
	if err != nil || len(paths) == 0 {
		b.Fatalf("no workloads in %s: %v", folder, err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(path, ".bslz4")
		b.Run(filepath.Base(name), func(b *testing.B) { benchmark(b, name) })
	}
}

// Corpus returns a file from the corpus of public detector data, or skips the test.
func Corpus(t testing.TB, name string) []byte {
	t.Helper()
	return Read(t, corpus.Path(t, "detector", name))
}

// Expected reads what the corpus's manifest expects of a file into a value.
func Expected(t testing.TB, name string, value any) {
	t.Helper()
	var manifest struct {
		Files []struct {
			File     string
			Expected json.RawMessage
		}
	}
	if err := json.Unmarshal(Corpus(t, "manifest.json"), &manifest); err != nil {
		t.Fatal(err)
	}
	for _, entry := range manifest.Files {
		if entry.File == name {
			if err := json.Unmarshal(entry.Expected, value); err != nil {
				t.Fatal(err)
			}
			return
		}
	}
	t.Fatalf("the manifest does not list %s", name)
}

// FindChunks returns the rest of a file from each chunk header with the given sizes.
// Codecs are thus tested on the chunks in HDF5 and CBOR files without a reader for either.
func FindChunks(file []byte, decodedBytes, blockBytes int) [][]byte {
	header := binary.BigEndian.AppendUint64(nil, uint64(decodedBytes))
	header = binary.BigEndian.AppendUint32(header, uint32(blockBytes))
	var chunks [][]byte
	for at := bytes.Index(file, header); at >= 0; at = bytes.Index(file, header) {
		chunks = append(chunks, file[at:])
		file = file[at+len(header):]
	}
	return chunks
}
