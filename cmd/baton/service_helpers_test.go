package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pb33f/libopenapi"
	validator "github.com/pb33f/libopenapi-validator"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// A spotted frame is so wide and high, with 1 in each pixel but for its spots, which have four of spotCounts.
const spottedSide, spotCounts = 64, 100

// spotted returns one with up to 25 spots, of which the first has its corner at 6,6.
func spotted(spots int) []uint16 {
	pixels := make([]uint16, spottedSide*spottedSide)
	for i := range pixels {
		x, y := i%spottedSide-6, i/spottedSide-6
		if pixels[i] = 1; min(x, y) >= 0 && x%12 < 2 && y%12 < 2 && y/12*5+x/12 < spots {
			pixels[i] = spotCounts
		}
	}
	return pixels
}

// A player is a detector that sends each message when it is told to.
type player struct {
	*testing.T
	sender *stream.Sender
	format frame.Format
	series stream.Outgoing
	shot   frame.Shot
}

func newPlayer(t *testing.T, address string) *player {
	sender, err := stream.Listen(address)
	mustSucceed(t, err)
	t.Cleanup(func() { _ = sender.Close(0) })
	place := frame.Geometry{Wavelength: 1, Distance: 0.1, PixelX: 1e-3, PixelY: 1e-3, BeamX: 32, BeamY: 32}
	return &player{T: t, sender: sender, format: frame.Format{
		Width: spottedSide, Height: spottedSide, Sample: messages.Uint16, Series: frame.Series{Geometry: place, Limit: 1000},
	}}
}

func (p *player) send(message stream.Message, err error) {
	p.Helper()
	mustSucceed(p.T, err, p.sender.Send(p.Context(), message))
}

func (p *player) filled(number int, pixels []uint16) (messages.Image, []byte) {
	batch := p.format.Batch(number, kernels.AsBytes(pixels[:p.format.Width*p.format.Height]))
	buffer := make([]byte, batch.Image.Packed)
	batch.Fill(buffer)
	batch.Image.Meta.(*frame.Meta).Shots = []frame.Shot{p.shot}
	return batch.Image, buffer
}

func (p *player) start(id uint64, frames int) {
	p.series = stream.Outgoing{ID: id, UniqueID: "unique", Channel: "only"}
	like, _ := p.filled(0, spotted(0))
	p.send(p.series.Begin(like, frames))
}

func (p *player) image(number int, pixels []uint16) {
	image, buffer := p.filled(number, pixels)
	p.send(p.series.Image(number, image, buffer, 0))
}

func (p *player) end() { p.send(p.series.End()) }

// play sends a whole series, whose frames have so many spots.
func (p *player) play(id uint64, spots ...int) {
	p.start(id, len(spots))
	for number, count := range spots {
		p.image(number, spotted(count))
	}
	p.end()
}

// An apiClient holds every answer, and every request that succeeds, to the server's own description.
type apiClient struct {
	*launch
	url         string
	description validator.Validator
	header      http.Header
}

// serving runs baton frames with --http, in a new folder unless the input is files.
func serving(t *testing.T, line string) *apiClient {
	t.Helper()
	if strings.HasPrefix(line, "tcp://") {
		t.Chdir(t.TempDir())
	}
	if !strings.Contains(line, "--http") {
		line += " --http 0"
	}
	return clientOf(t, framesLine(t, line))
}

func clientOf(t *testing.T, run *launch) *apiClient {
	t.Helper()
	t.Cleanup(run.interrupt)
	c := &apiClient{launch: run, header: http.Header{}}
	c.url = strings.Replace(run.after("the live report is at "), "[::]", "127.0.0.1", 1) + "/api/v1"
	document, err := libopenapi.NewDocument([]byte(httpText(t, c.url+"/openapi.json")))
	mustSucceed(t, err)
	var errs []error
	c.description, errs = validator.NewValidator(document)
	mustSucceed(t, errs...)
	return c
}

func (c *apiClient) request(method, path, body string) *http.Request {
	request, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	mustSucceed(c.T, err)
	if request.Header, request.Host = c.header.Clone(), c.header.Get("Host"); body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

// call wants a status, and returns the body.
func (c *apiClient) call(status int, method, path, body string) []byte {
	c.Helper()
	response, err := http.DefaultClient.Do(c.request(method, path, body))
	mustSucceed(c.T, err)
	answer, err := io.ReadAll(response.Body)
	mustSucceed(c.T, err, response.Body.Close())
	if response.StatusCode != status {
		c.Fatalf("%s %s %.200s gives %d, want %d: %.600s", method, path, body, response.StatusCode, status, answer)
	}
	response.Body = io.NopCloser(bytes.NewReader(answer))
	check := c.description.ValidateHttpResponse
	if status == http.StatusOK {
		check = c.description.ValidateHttpRequestResponse
	}
	if ok, faults := check(c.request(method, path, body), response); !ok {
		c.Errorf("%s %s %s departs from the description: %s\n%.600s", method, path, body, asJSON(faults), answer)
	}
	return answer
}

func fetch[T any](c *apiClient, path string) (value T) {
	c.Helper()
	mustSucceed(c.T, json.Unmarshal(c.call(http.StatusOK, http.MethodGet, path, ""), &value))
	return value
}

// patch returns the new version.
func (c *apiClient) patch(body string) int {
	c.Helper()
	var answer struct{ Version int }
	mustSucceed(c.T, json.Unmarshal(c.call(http.StatusOK, http.MethodPatch, "/settings", body), &answer))
	return answer.Version
}

// refuses wants an error that has a text.
func (c *apiClient) refuses(status int, method, path, body, text string) {
	c.Helper()
	if answer := c.call(status, method, path, body); !bytes.Contains(answer, []byte(text)) {
		c.Errorf("%s %s %.200s gives %s, which lacks %q", method, path, body, answer, text)
	}
}

func (c *apiClient) awaitState(state, reason string) summary.State {
	c.Helper()
	var now summary.State
	c.await("the state "+state+" "+reason, func() bool {
		now = fetch[summary.State](c, "/state")
		return now.State == state && strings.Contains(now.Reason, reason)
	})
	return now
}

// awaitSeries waits for the end of one.
func (c *apiClient) awaitSeries(id int) summary.Series {
	c.Helper()
	var all []summary.Series
	c.await("the end of a series", func() bool {
		all = fetch[summary.Summary](c, "/summary").Series
		return len(all) >= id && all[id-1].State != summary.Open
	})
	return all[id-1]
}

// listen returns a function that gives the next event, or none at the end.
func (c *apiClient) listen(query string) (next func() (name string, data frameLine)) {
	response, err := http.DefaultClient.Do(c.request(http.MethodGet, "/events"+query, ""))
	mustSucceed(c.T, err)
	c.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func() (name string, data frameLine) {
		for lines.Scan() {
			if field, value, _ := strings.Cut(lines.Text(), ": "); field == "event" {
				name = value
			} else if field == "data" {
				mustSucceed(c.T, json.Unmarshal([]byte(value), &data))
				break
			}
		}
		return name, data
	}
}
