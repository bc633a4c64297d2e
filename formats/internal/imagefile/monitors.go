package imagefile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
)

// Monitors returns those of some keys that the header has numbers for. A name in a list, such as
// counter_mne with counter_pos, is either counter/NAME or bare.
func (image *Image) Monitors(names []string) (found []frame.Monitor) {
	if len(names) == 0 {
		return nil
	}
	k := image.allKeys()
	for _, name := range names {
		if value, ok := k.monitor(name); ok {
			found = append(found, frame.Monitor{Name: name, Value: value})
		}
	}
	return found
}

// NumericKeys lists the names that Monitors would find.
func (image *Image) NumericKeys() (names []string) {
	k := image.allKeys()
	for name, text := range k {
		if _, _, ok := reading(text); ok && name != "" {
			names = append(names, name)
		}
	}
	for _, list := range k.lists() {
		for _, name := range strings.Fields(k[list+"_mne"]) {
			names = append(names, list+"/"+name)
		}
	}
	slices.Sort(names)
	return names
}

// allKeys joins the keys that were parsed with those in the header's free text.
func (image *Image) allKeys() keys {
	all := keys{}
	for _, text := range image.texts {
		maps.Copy(all, looseKeys(text))
		maps.Copy(all, readPilatusHeader(text))
	}
	for tag, values := range image.cif {
		if len(values) == 1 {
			all[tag] = values[0]
		}
	}
	maps.Copy(all, image.keys)
	return all
}

// looseKeys reads a JSON object, or items of "name = value" or "name: value", which may be comments.
func looseKeys(text string) keys {
	found := keys{}
	var object map[string]any
	if strings.HasPrefix(text, "{") && json.Unmarshal([]byte(text), &object) == nil {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			found[strings.ToLower(name)] = fmt.Sprint(object[name])
		}
		return found
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";\n\r\x00", r) }) {
		if at := strings.IndexAny(item, ":="); at > 0 {
			found[strings.ToLower(strings.Trim(item[:at], "#{\uFEFF \t"))] = strings.TrimSpace(item[at+1:])
		}
	}
	return found
}

// numberAndUnit matches no date, time or list of numbers.
var numberAndUnit = regexp.MustCompile(`(?i)^[\s:="']*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|[+-]?inf)(?:[\s_]+([\pL%°(\[/].*)|([\pL%°/]*))["'\s]*$`)

// reading parts a number from its unit, if it has one.
func reading(text string) (value float64, unit string, ok bool) {
	match := numberAndUnit.FindStringSubmatch(text)
	if match == nil {
		return 0, "", false
	}
	value, _ = strconv.ParseFloat(match[1], 64) // one out of range is infinite
	unit, _, _ = strings.Cut(match[2]+match[3], " ")
	isWord := !strings.ContainsAny(match[1], "0123456789") && unit != "" // such as "info"
	return value, strings.Trim(unit, "()[]\"'"), !isWord
}

func (k keys) monitor(name string) (value float64, ok bool) {
	if value, _, ok = reading(k[strings.ToLower(name)]); ok {
		return value, true
	}
	if list, mnemonic, named := strings.Cut(name, "/"); named {
		return k.listed(strings.ToLower(list), mnemonic)
	}
	for _, list := range k.lists() {
		if value, ok = k.listed(list, name); ok {
			return value, true
		}
	}
	return 0, false
}

// lists returns the names of SPEC's lists, in an order that has counters before motors.
func (k keys) lists() (names []string) {
	for key := range k {
		if name, ok := strings.CutSuffix(key, "_mne"); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (k keys) listed(list, mnemonic string) (value float64, ok bool) {
	names := strings.Fields(k[list+"_mne"])
	at := slices.Index(names, mnemonic)
	if at < 0 {
		at = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, mnemonic) })
	}
	if at >= 0 {
		value, _, ok = reading(k.word(list+"_pos", at))
	}
	return value, ok
}

// takeExposure takes the time that any of the usual keys gives, unless there is one already.
func (h *Header) takeExposure(k keys) {
	for _, name := range [...]string{"exposuretime", "exposure_time", "count_time", "acq_expo_time", "acquiretime", "exposure time"} {
		if k[name] == "" {
			continue
		}
		if value, unit, ok := reading(k[name]); ok {
			scale := input.Seconds(unit)
			if scale == 0 && strings.HasPrefix(unit, "s") { // as in "secs"
				scale = 1
			}
			h.Shot.Exposure = cmp.Or(h.Shot.Exposure, duration(value*scale))
		}
	}
}
