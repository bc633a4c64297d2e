package input

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ParseText passes a text file of at most so many MiB to parse, as UTF-8. It may be gzipped. Its errors name the file.
func ParseText[T any](path string, limit int64, parse func(text string) (T, error)) (parsed T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return parsed, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	buffered := bufio.NewReader(file)
	content := io.Reader(buffered)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if content, err = gzip.NewReader(buffered); err != nil {
			return parsed, fmt.Errorf("%s: %w", path, err)
		}
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), limit<<20+1))
	switch {
	case err != nil && content != buffered:
		return parsed, fmt.Errorf("%s: %w", path, err)
	case err != nil:
		return parsed, err
	case int64(len(text)) > limit<<20:
		return parsed, fmt.Errorf("%s: it is larger than %d MiB", path, limit)
	}
	if parsed, err = parse(string(text)); err != nil {
		return *new(T), fmt.Errorf("%s: %w", path, err)
	}
	return parsed, nil
}

// ParseNumber reads a finite number.
func ParseNumber(text string) (value float64, ok bool) {
	if text == "" { // the usual case, for which ParseFloat would make an error
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, false
	}
	return value, true
}
