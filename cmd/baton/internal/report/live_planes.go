package report

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
)

// A frameCake is the latest that a viewer has asked for, since those who follow a run all want the same.
type frameCake struct {
	mutex sync.Mutex
	ref   viewer.Ref
	plane *plane
	text  []byte
}

// cakeOf returns the cake of the frame that a request names, also as a section of the page.
func (l *livePage) cakeOf(request *http.Request) (*plane, []byte, error) {
	series, _ := strconv.Atoi(request.FormValue("series")) // 0 is the latest
	frame, err := strconv.Atoi(request.FormValue("frame"))
	if err != nil || l.report.options.Cake == nil {
		return nil, nil, errors.New("no frame is named")
	}
	c, ref := &l.cake, viewer.Ref{Series: series, Frame: frame}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.plane != nil && c.ref == ref && series != 0 {
		return c.plane, c.text, nil
	}
	profile, err := l.report.options.Cake(request.Context(), ref)
	if err != nil {
		return nil, nil, err
	}
	cake := cakePlane("frame-cake", fmt.Sprint("of frame ", frame), &profile)
	view, err := cake.view()
	if err != nil {
		return nil, nil, err
	}
	view.Live, view.Query = true, fmt.Sprintf("series=%d&frame=%d", series, frame)
	text, err := render("plane", view)
	if err == nil {
		c.ref, c.plane, c.text = ref, cake, text
	}
	return cake, text, err
}

func (l *livePage) serveCake(response http.ResponseWriter, request *http.Request) {
	_, text, err := l.cakeOf(request)
	if err != nil {
		http.Error(response, err.Error(), http.StatusNotFound)
		return
	}
	response.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = response.Write(text) // a browser that has gone is no fault
}

// serveCell describes one of a frame's cake, or of a plane of the latest rendering.
func (l *livePage) serveCell(response http.ResponseWriter, request *http.Request) {
	var shown *plane
	if request.URL.Query().Has("frame") {
		shown, _, _ = l.cakeOf(request) // one that cannot be had has no cells
	} else {
		l.mutex.Lock()
		for _, p := range l.planes {
			if p.name == request.PathValue("plane") {
				shown = p
			}
		}
		l.mutex.Unlock()
	}
	column, errColumn := strconv.Atoi(request.FormValue("column"))
	y, errY := strconv.ParseFloat(request.FormValue("y"), 64)
	text, ok := shown.describe(column, y)
	if !ok || errColumn != nil || errY != nil {
		http.NotFound(response, request)
		return
	}
	response.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = fmt.Fprint(response, text) // a browser that has gone is no fault
}
