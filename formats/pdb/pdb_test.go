package pdb

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	numbers = "CRYST1   79.100   79.100   38.100  90.00  90.00 120.00"
	model   = "HEADER    HYDROLASE\nREMARK   1 CRYST1 follows\n" + numbers + " P 32 2 1      6          \nEND\n"
	mmCIF   = `data_test
_cell.length_a     79.100
_cell.length_a_esd ?
_cell.length_b     79.1(2)
_cell.length_c     38.100 # measured
_cell.angle_alpha  90.00
_cell.angle_beta   90.00
_cell.angle_gamma  120.00
_symmetry.space_group_name_H-M  'P 32 2 1'
`
)

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.pdb")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesAsSaved(t *testing.T) {
	for want, texts := range map[string][]string{
		"P 32 2 1": {
			model, strings.ReplaceAll(model, "\n", "\r\n"), strings.ReplaceAll(model, "\n", "\r"), strings.ToLower(model),
			"\ufeff" + numbers + " P 32 2 1", numbers + " P 32 2 1   1200", strings.ReplaceAll(model, "   ", "\t"),
			"CRYST1 79.1 79.1 38.1 90 90 120 P 32 2 1 6", "CRYST1 79.1 79.1 38.1 90 90 120 P 32 2 1",
			mmCIF, strings.ReplaceAll(mmCIF, "_cell.", "_cell_"), strings.ReplaceAll(mmCIF, "_symmetry.space_group_name_H-M", "_space_group.name_H-M_alt"),
		},
		"H 3":   {numbers + " H 3           2", "CRYST1 79.1 79.1 38.1 90 90 120 H 3\t2"},
		"H 3 2": {numbers + " H 3 2", "CRYST1 79.1 79.1 38.1 90 90 120 H 3 2 18"},
		"P3":    {"CRYST1 79.1 79.1 38.1 90 90 120 P3 1"},
		"":      {numbers, numbers + "               1", strings.ReplaceAll(mmCIF, "'P 32 2 1'", "?")},
	} {
		for _, text := range texts {
			cell, group, err := ReadCell(saved(t, text))
			if err != nil || cell.Numbers() != [6]float64{79.1, 79.1, 38.1, 90, 90, 120} || !strings.EqualFold(group, want) {
				t.Errorf("%q gives %v, %q, %v", text, cell, group, err)
			}
		}
	}
}

func TestFilesAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"ATOM      1  N   LYS A   1":                                 "no cell",
		numbers[:40]:                                                 "fewer than six",
		strings.ReplaceAll(model, ".", ","):                          "decimal point",
		strings.ReplaceAll(mmCIF, "120.00", "?"):                     "_cell.angle_gamma",
		strings.ReplaceAll(model, "120.00", "190.00"):                "γ is 190",
		"CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1": "not from a crystal",
	} {
		path := saved(t, text)
		if _, _, err := ReadCell(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(model)
	f.Add(mmCIF)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parse(text); err == nil && c.cell.Check() != nil {
			t.Errorf("accepted %v", c.cell)
		}
	})
}
