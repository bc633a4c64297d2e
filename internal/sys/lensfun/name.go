package lensfun

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A name is a lens's name taken apart, since cameras, people and the database order and spell the parts differently.
type name struct {
	squeezed        string
	focal, aperture span     // zero if the name has none
	words           []string // sorted, and without those that never tell lenses apart
	code            string   // Tamron's for the model, which either spelling may lack
	brands          []string // of an entry, the words for its maker, which are not among the others
}

// A span is the value at a lens's short end and at its long end.
type span [2]float64

const (
	number  = `\d+(?:\.\d+)?`
	numbers = `(` + number + `)(?: ?- ?(` + number + `))?`
)

var (
	plainLetters = strings.NewReplacer("ä", "a", "×", "x", "–", "-", "—", "-", "ƒ", "f")
	oneSpelling  = strings.NewReplacer("o.i.s", "ois", "f=", " ", "mm-", "-", "fish-eye", "fisheye", "diii", "di iii", "mkii", "ii",
		"[a]", "", "| a ", "", "| c ", "contemporary ", "is pro", "pro", "2.0x", "2x")
	decimalComma = regexp.MustCompile(`(\d),(\d)`)
	series       = regexp.MustCompile(`\b(ef|rf|af|ai|ts)[- ]([smpe])(\b|\d)`)

	// The ways to write each, with the surest first. The match is taken out of the name.
	focalForms = []*regexp.Regexp{
		regexp.MustCompile(numbers + ` ?mm`),
		regexp.MustCompile(numbers + ` ?(/ ?f)`), // "12-35/F2.8"
	}
	apertureForms = []*regexp.Regexp{
		regexp.MustCompile(`\bf ?[/_:]? ?((?:[1-9]\d?|0)(?:\.\d+)?)(?: ?- ?(` + number + `))?(\D|$)`),
		regexp.MustCompile(`\b1[:/]` + numbers),
		regexp.MustCompile(`\b` + numbers + `/`), // "2.8/21"
	}
	bareFocal    = regexp.MustCompile(`(?:^|[ /])` + numbers + `([ a-z]|$)`)
	bareAperture = regexp.MustCompile(`;.*? (\d(?:\.\d+)?)(?:-(` + number + `))?([ a-z]|$)`)

	// Sigma's years, Sony's order codes, and ratios of magnification.
	codes      = regexp.MustCompile(`\b(?:c )?0[12]\d\b|\(se?a?l\w+(?:-\d)?\)|1:[12]\b`)
	tamronCode = regexp.MustCompile(`\b([abcf])0?(\d\d)[a-z]?\b`)
	// The number that Exiv2 puts after some of Nikon's names.
	nikonNumber = regexp.MustCompile(` \d{2,3} *$`)
)

// filler holds words that one spelling of a lens has and another lacks.
var filler = strings.Fields("lens zoom digital zuiko nikkor mark mk model asph aspherical ed if ld al mega power carl compatibles art " +
	"extender ext converter conv teleconverter")

func parseName(text string) name {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ") + " "
	text = decimalComma.ReplaceAllString(plainLetters.Replace(text), "$1.$2")
	n := name{squeezed: squeeze(text)}
	text = series.ReplaceAllString(oneSpelling.Replace(text), "$1$2 $3")
	n.focal, text = take(text, focalForms...)
	n.aperture, text = take(text, apertureForms...)
	text = codes.ReplaceAllString(text, " ")
	if code := tamronCode.FindStringSubmatch(text); code != nil && strings.Contains(text, "tamron") {
		n.code, text = code[1]+code[2], strings.Replace(text, code[0], "", 1)
	}
	if n.focal == (span{}) {
		n.focal, text = take(text, bareFocal)
	} else if n.aperture != (span{}) {
		text = nikonNumber.ReplaceAllString(text, "")
	}
	if n.aperture == (span{}) {
		n.aperture, text = take(text, bareAperture)
	}
	text = strings.ReplaceAll(text, "+", " + ")
	n.words = slices.DeleteFunc(words(text), func(word string) bool { return slices.Contains(filler, word) })
	return n
}

// take cuts the first of the forms that the text has out of it, and leaves a semicolon.
// A form's groups are the two numbers, and what it had to read beyond them.
func take(text string, forms ...*regexp.Regexp) (span, string) {
	for _, form := range forms {
		at := form.FindStringSubmatchIndex(text)
		if at == nil {
			continue
		}
		var s span
		s[0], _ = strconv.ParseFloat(text[at[2]:at[3]], 64)
		s[1] = s[0]
		if at[4] >= 0 {
			s[1], _ = strconv.ParseFloat(text[at[4]:at[5]], 64)
		}
		start, end := at[0], at[1]
		if form == bareAperture {
			start = at[2]
		}
		if len(at) > 6 {
			end = at[6]
		}
		return s, text[:start] + " ; " + text[end:]
	}
	return span{}, text
}

func words(text string) []string {
	all := strings.FieldsFunc(text, func(r rune) bool { return !significant(r) })
	slices.Sort(all)
	return slices.Compact(all)
}

func significant(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' }

// squeeze drops spaces and punctuation, but for decimal points.
func squeeze(text string) string {
	var kept strings.Builder
	for i, r := range text {
		if significant(r) || r == '.' && i+1 < len(text) && unicode.IsDigit(rune(text[i+1])) {
			kept.WriteRune(r)
		}
	}
	return kept.String()
}

// by returns the name of an entry with a maker.
func (n name) by(maker string) name {
	n.brands = words(plainLetters.Replace(strings.ToLower(maker)))
	n.words = without(n.words, n.brands)
	return n
}

// without returns the words that are not among the others.
func without(words, others []string) []string {
	return filter(words, func(word string) bool { return !slices.Contains(others, word) })
}
