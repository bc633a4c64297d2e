package bench

import "errors"

func openFiles(*Workload) (feed, error) {
	return nil, errors.New("reading from files is not built yet")
}
