package main

import (
	"encoding/json"
	"fmt"
	"net/http"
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

func TestTheSummaryKeepsTheFieldsOfVersion1(t *testing.T) {
	var was, is any
	mustSucceed(t, json.Unmarshal(contentOf(t, "testdata/summary-v1.json"), &was))
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address()+" --series 2 --summary s.json --hot-pixels h.npy --cell 9,9,9,90,90,90")
	c.patch(`{"spots":{"hit_spots":5}}`)
	for id, axis := range []string{"y", "z"} {
		c.call(http.StatusOK, http.MethodPut, "/next-series", fmt.Sprintf(
			`{"name":%q,"grid":{"columns":4,"rows":3,"snake":true,"sample":"a","angle":%d,"origin":{"x":0,"y":0,"z":0},"column_step":{"x":1},"row_step":{%[1]q:1}}}`, axis, 90*id))
		detector.start(uint64(id), 12)
		for number, spots := range []int{1, 1, 1, 1, 1, 9, 6, 1, 1, 1, 1} {
			detector.image(number, spotted(spots))
		}
		detector.end()
		c.awaitLines(12 * (id + 1))
	}
	c.ends(exitFailed)
	mustSucceed(t, json.Unmarshal(contentOf(t, "s.json"), &is))
	expectFields(t, "summary", was, is)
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
		if last := len(was) - 1; last >= 0 {
			expectFields(t, path+"[last]", was[last], is.([]any)[len(is.([]any))-1])
		}
	}
}
