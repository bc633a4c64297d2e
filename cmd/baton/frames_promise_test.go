package main

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestLinesKeepTheFieldsOfVersion1(t *testing.T) {
	line := "frames --frames 4 --sum 1 --checksum --spots --bins 3 --solid-angle --region a=box:10,10,12,12 --device cpu " + smallDataSet(t)
	firstLines := func(format string) (stored, printed string) {
		sample, err := os.ReadFile("testdata/lines-v1." + format)
		mustSucceed(t, err)
		stored, _, _ = strings.Cut(string(sample), "\n")
		printed, _, _ = strings.Cut(batonLine(t, line+" --"+format).ends(exitDone).stdout.String(), "\n")
		return stored, printed
	}

	stored, printed := firstLines("csv")
	old := strings.Split(stored, ",")
	if kept := slices.DeleteFunc(strings.Split(printed, ","), func(name string) bool { return !slices.Contains(old, name) }); !slices.Equal(kept, old) {
		t.Errorf("the columns are %s, and were %s", printed, stored)
	}

	var was, is any
	stored, printed = firstLines("json")
	mustSucceed(t, json.Unmarshal([]byte(stored), &was), json.Unmarshal([]byte(printed), &is))
	expectFields(t, "line", was, is)
}

// expectFields demands each field of was in is, with the same type.
func expectFields(t *testing.T, path string, was, is any) {
	if reflect.TypeOf(was) != reflect.TypeOf(is) {
		t.Fatalf("%s is %v, and was %v", path, is, was)
	}
	switch was := was.(type) {
	case frameLine:
		for key, value := range was {
			expectFields(t, path+"."+key, value, is.(frameLine)[key])
		}
	case []any:
		expectFields(t, path+"[0]", was[0], is.([]any)[0])
	}
}
