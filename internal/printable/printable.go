// Package printable makes users' and detectors' text safe to print.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Text keeps a name from breaking its line or steering the terminal.
func Text(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
