package crystfel

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

// maxLineBytes leaves room for a command that names thousands of files.
const maxLineBytes = 1 << 20

// errCut means that a header or a chunk stops early, as when its writer was killed.
var errCut = errors.New("cut short")

// lines gives a stream line by line.
type lines struct {
	text *bufio.Reader

	// number is that of the last line. again, if set, is the end of it, and is given once more.
	number int64
	again  []byte

	// torn says that the text has ended within a line, or within its compressed data.
	torn bool
}

// next returns a line with no space at its end, which serves until the next call.
func (l *lines) next() ([]byte, error) {
	if line := l.again; line != nil {
		l.again = nil
		return line, nil
	}
	if l.torn {
		return nil, io.EOF
	}
	line, err := l.text.ReadSlice('\n')
	if len(line) > 0 {
		l.number++
	}
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return nil, fmt.Errorf("the line is longer than the limit of %d bytes", maxLineBytes)
	case errors.Is(err, io.EOF) && len(line) == 0:
		return nil, io.EOF
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		l.torn = true
	case err != nil:
		return nil, err
	}
	for len(line) > 0 && line[len(line)-1] <= ' ' && line[len(line)-1] != 0 {
		line = line[:len(line)-1]
	}
	return line, nil
}

// within returns the next line of a header or a chunk, or errCut if the text ends or another begins.
// A stream that was joined to a torn one begins in the middle of a line.
func (l *lines) within() ([]byte, error) {
	line, err := l.next()
	switch {
	case errors.Is(err, io.EOF), err == nil && l.torn && string(line) != chunkEnd:
		return nil, errCut
	case err != nil:
		return nil, err
	case string(line) == chunkStart:
		l.again = line
	case !bytes.HasPrefix(line, []byte(fileKey)): // a name may hold anything
		l.again = streamStartIn(line)
	}
	if l.again != nil {
		return nil, errCut
	}
	return line, nil
}

// streamStartIn returns the end of a line if that is a stream's first, or nil.
func streamStartIn(line []byte) []byte {
	if at := len(line) - len(streamStart+"2.3"); at >= 0 && bytes.HasPrefix(line[at:], []byte(streamStart)) {
		return line[at:]
	}
	return nil
}

// until visits the lines before one that ends a section.
func (l *lines) until(end string, visit func(line []byte) error) error {
	for {
		line, err := l.within()
		if err != nil || string(line) == end {
			return err
		}
		if string(line) == chunkEnd {
			return fmt.Errorf("the chunk ends before its %q", end)
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

// parseNumbers fills numbers from the first words of a line. It reports whether there were enough.
func parseNumbers(line []byte, numbers []float64) bool {
	for i := range numbers {
		start := 0
		for start < len(line) && line[start] == ' ' {
			start++
		}
		end := start
		for end < len(line) && line[end] != ' ' {
			end++
		}
		var err error
		if numbers[i], err = parseDecimal(line[start:end]); err != nil {
			return false
		}
		line = line[end:]
	}
	return true
}

// parseDecimal is ParseFloat, but twice as quick on the short numbers that make up most of a stream.
func parseDecimal(word []byte) (float64, error) {
	const exactDigits = 15
	digits, negative := bytes.CutPrefix(word, []byte("-"))
	whole, scale, pointed := 0, 1.0, false
	for _, c := range digits {
		switch {
		case c >= '0' && c <= '9' && len(digits) <= exactDigits:
			if whole = 10*whole + int(c-'0'); pointed {
				scale *= 10
			}
		case c == '.' && !pointed && len(digits) > 1:
			pointed = true
		case string(digits) == "nan": // C gives it a sign
			return math.NaN(), nil
		default:
			return strconv.ParseFloat(string(word), 64)
		}
	}
	if len(digits) == 0 {
		return 0, strconv.ErrSyntax
	}
	if negative {
		whole = -whole
	}
	return float64(whole) / scale, nil
}
