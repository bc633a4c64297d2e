// Package pdb reads the cell and the space group of a model in the PDB or mmCIF format.
// Users need it only to read one themselves.
package pdb

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// maxMiB holds a model of two million atoms.
const maxMiB = 256

// ReadCell reads the first CRYST1 record, or mmCIF's cell. Its errors name the file. The space group is as the file
// spells it, or empty if it has none. It is not checked, so that a caller may give another.
func ReadCell(path string) (cell symmetry.Cell, spaceGroup string, err error) {
	c, err := input.ParseText(path, maxMiB, parse)
	return c.cell, c.group, err
}

type crystal struct {
	cell  symmetry.Cell
	group string
}

// items are mmCIF's names for the six numbers, and then for the space group, with the underscore of plain CIF for the dot.
var items = []string{
	"_cell_length_a", "_cell_length_b", "_cell_length_c", "_cell_angle_alpha", "_cell_angle_beta", "_cell_angle_gamma",
	"_symmetry_space_group_name_h-m", "_space_group_name_h-m_alt",
}

func parse(text string) (crystal, error) {
	var values [8]string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if strings.EqualFold(line[:min(len(line), 6)], "CRYST1") {
			return parseRecord(line[6:])
		}
		if !strings.HasPrefix(line, "_") {
			continue
		}
		name := strings.Fields(line)[0]
		if i := slices.Index(items, strings.ReplaceAll(strings.ToLower(name), ".", "_")); i >= 0 && values[i] == "" {
			value, _, _ := strings.Cut(line[len(name):], "#")
			values[i] = strings.Trim(value, " \t'\"?")
		}
	}
	for i, value := range values[:6] {
		if values[i], _, _ = strings.Cut(value, "("); value == "" { // an uncertainty may follow
			return crystal{}, fmt.Errorf("it has no cell: want a CRYST1 record, or mmCIF's %s", strings.Replace(items[i], "l_", "l.", 1))
		}
	}
	return crystalOf(values[:6], cmp.Or(strings.Trim(values[6], "."), strings.Trim(values[7], ".")))
}

var (
	// inColumns matches a record that keeps to the format, in which the symbol may touch the count of molecules.
	inColumns = regexp.MustCompile(`^([ \d]{5}\.\d{3})([ \d]{5}\.\d{3})([ \d]{5}\.\d{3})([ \d]{4}\.\d\d)([ \d]{4}\.\d\d)([ \d]{4}\.\d\d)(?: ([A-Za-z ][^\t]{10})(?:[ \d]{3}\d.*|\s*))?$`)
	// typed matches one that does not.
	typed = regexp.MustCompile(`^\s*(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s*(.*)$`)
)

func parseRecord(record string) (crystal, error) {
	if parts := inColumns.FindStringSubmatch(record); parts != nil {
		return crystalOf(parts[1:7], parts[7])
	}
	parts := typed.FindStringSubmatch(record)
	if parts == nil {
		return crystal{}, errors.New("its CRYST1 record has fewer than six numbers")
	}
	// Out of its columns, the count can be told from the symbol only by what makes a space group.
	words := strings.Fields(parts[7])
	if n := len(words); n > 1 && isGroup(words[:n-1]) && (!isGroup(words) || gapBeforeLast.MatchString(parts[7])) {
		words = words[:n-1]
	}
	return crystalOf(parts[1:7], strings.Join(words, " "))
}

// gapBeforeLast matches words of which only the last stands apart.
var gapBeforeLast = regexp.MustCompile(`^\S+( \S+)*(\t|\s\s)\s*\S+$`)

// isGroup reports whether words are a symbol, either run together or parted where it has its axes.
func isGroup(words []string) bool {
	symbol := strings.ToUpper(strings.Join(words, " "))
	g, err := symmetry.GroupOf(symbol, symmetry.Cell{})
	if err != nil {
		return false
	}
	return len(words) == 1 || symbol[1:] == g.Symbol[1:] || symbol == strings.ReplaceAll(g.Symbol, " 1", "")
}

func crystalOf(words []string, group string) (crystal, error) {
	c := crystal{group: strings.TrimSpace(group)}
	for i, number := range []*float64{&c.cell.A, &c.cell.B, &c.cell.C, &c.cell.Alpha, &c.cell.Beta, &c.cell.Gamma} {
		var ok bool
		if *number, ok = input.ParseNumber(strings.TrimSpace(words[i])); !ok {
			return crystal{}, fmt.Errorf("its cell has %.20q: want a number, with a decimal point", words[i])
		}
	}
	if c.cell.A == 1 && c.cell.B == 1 && c.cell.C == 1 {
		return crystal{}, errors.New("its cell of 1 Å marks a model that is not from a crystal")
	}
	return c, c.cell.Check()
}
