package main

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/cmd/baton/internal/demo"
)

// pageFilesScript writes files of twelve frames, of 120 by 160 pixels, whose column 2 is masked. The background of frame i
// is 2 + i counts. Frames 5, 6 and 10 have 20, 50 and 30 spots, the first of which covers pixels 10 and 11 each way.
const pageFilesScript = describeScript + `
def write(name, change=lambda data: None, absent=()):
    with h5py.File(sys.argv[1] + "/" + name, "w") as f:
        data = f.create_dataset("entry/data/data", (12, 120, 160), "u2", chunks=(1, 120, 160), compression="gzip")
        for i in set(range(12)) - set(absent):
            frame = np.full((120, 160), 2 + i)
            for n in range({5: 20, 6: 50, 10: 30}.get(i, 0)):
                y, x = 10 + 20 * (n // 10), 10 + 15 * (n % 10)
                frame[y:y + 2, x:x + 2] = 300
            data[i] = frame
        change(data)
        describe(f)
write("scan.h5")
write("<img src=x onerror=alert(1)>.h5", lambda data: data.id.write_direct_chunk((8, 0, 0), b"no gzip"), absent=(2, 3))
write("bright.h5", lambda data: data.__setitem__((11, 100, 100), 1000))
write("hot.h5", lambda data: data.__setitem__((slice(None), 105, 30), 1000))
with h5py.File(sys.argv[1] + "/floats.h5", "w") as f:
    frames = np.full((2, 120, 160), -0.002, "f4")
    frames[:, :, 80:], frames[:, 20:30, 20:30], frames[:, 50:60, 20:30] = 0.0012345, np.nan, 2000
    frames[1, 0, 159] += 8.1322
    f["entry/data/data"] = frames
    describe(f)
print("written")
`

// A pageTest has the browser and the files that all share.
type pageTest struct {
	*testing.T
	browser context.Context
	folder  string
}

func TestThePage(t *testing.T) {
	browser, folder := startBrowser(t), t.TempDir()
	if output := startPython(t, "h5py", pageFilesScript, folder); !output.Scan() {
		t.Fatal(output.Err())
	}
	t.Run("a token", func(t *testing.T) { pageTest{t, browser, folder}.token() })

	// They mostly wait for the page's polls, so more run at once than t.Parallel would allow, and the longest first.
	var group errgroup.Group
	group.SetLimit(5)
	for _, test := range []struct {
		name string
		run  func(pageTest)
	}{
		{"partial", pageTest.partial}, {"resting", pageTest.resting}, {"series", pageTest.series}, {"overload and refresh", pageTest.overload},
		{"states", pageTest.states}, {"narrow, by keyboard", pageTest.keyboard}, {"settings", pageTest.settings}, {"frames", pageTest.frames},
		{"hot pixels", pageTest.hotPixels}, {"predictions", pageTest.predictions}, {"lost frames", pageTest.lostFrames},
		{"profiles", pageTest.profiles}, {"sums", pageTest.sums}, {"touch", pageTest.touch},
		{"waterfall and cake", pageTest.planes}, {"floats", pageTest.floats},
	} {
		group.Go(func() error {
			t.Run(test.name, func(t *testing.T) { test.run(pageTest{t, browser, folder}) })
			return nil
		})
	}
	mustSucceed(t, group.Wait())
}

func (p pageTest) file(name string) string { return filepath.Join(p.folder, name) }

// serve starts a run that the end of the test interrupts.
func (p pageTest) serve(input, flags string) (run *launch, url string) {
	if !strings.Contains(flags, "--http") {
		flags += " --http 0"
	}
	run = launchBaton(p.T, append([]string{"frames", input, "--device", "cpu", "--stay"}, strings.Fields(flags)...)...)
	return run, run.after("the live report is at ") + "/"
}

func (p pageTest) open(url string) *tab { return openTab(p.T, p.browser, url, 1400) }

// openFinished waits for the end of a run of files, after which nothing on the page moves.
func (p pageTest) openFinished(file, flags string) *tab {
	run, url := p.serve(file, flags)
	run.after("still serving")
	return p.open(url)
}

// play sends a file as one series.
func (p pageTest) play(name, address string, flags ...string) *launch {
	return launchBaton(p.T, append([]string{"replay", p.file(name), "--bind", address}, flags...)...)
}

func (p pageTest) change(method, url, body string) {
	request, err := http.NewRequestWithContext(p.Context(), method, url, strings.NewReader(body))
	mustSucceed(p.T, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if mustSucceed(p.T, err); response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		p.Fatalf("%s %s gives %s", method, url, response.Status)
	}
}

// onFrame returns where the middle of a pixel is while the whole frame is shown, in shares of the canvas.
func onFrame(page *tab, x, y float64) (float64, float64) {
	size := evaluate[[2]float64](page, `[$("#frame").clientWidth, $("#frame").clientHeight]`)
	scale := min(size[0]/160, size[1]/120)
	return 0.5 + (x+0.5-80)*scale/size[0], 0.5 + (y+0.5-60)*scale/size[1]
}

func pointAtPixel(page *tab, x, y float64) {
	x, y = onFrame(page, x, y)
	page.pointAt("#frame", x, y)
}

func expectColour(page *tab, x, y float64, colour string) {
	page.Helper()
	x, y = onFrame(page, x, y)
	page.until(`colourAt(%v, %v) == "%s,255"`, x, y, colour)
}

// expectLayer switches a layer off, which must change the picture, and on again.
func expectLayer(page *tab, name string) {
	page.Helper()
	const picture = `$("#frame").toDataURL()`
	with := evaluate[string](page, picture)
	page.click("#layer-" + name)
	page.await("the picture without "+name, func() bool { return evaluate[string](page, picture) != with })
	page.click("#layer-" + name)
	page.await("the picture with "+name, func() bool { return evaluate[string](page, picture) == with })
}

// awaitPicture waits until the frame that has been fetched is drawn.
func awaitPicture(page *tab) {
	evaluate[bool](page, `requestAnimationFrame(() => requestAnimationFrame(() => { window.drawn = true })); window.drawn = false`)
	page.until("window.drawn")
}

func (p pageTest) frames() {
	page := p.openFinished(p.file("scan.h5"), "--grid 4 --region box:20,20,40,40")
	page.showsFrame(6)
	page.shows("#grid", "best: frame 6, column 2, row 1", "2.30, 1.80", "2 × 2") // (20 × 1.5 + 80 × 2.5) / 100, (70 × 1.5 + 30 × 2.5) / 100

	page.clickAt("#map-1", 1.5, 1.5)
	page.showsFrame(5)
	page.shows("#details", "hit", "20 spots")
	page.until(`$("#map-1-chosen").getAttribute("d") == "M1 1h1v1h-1z" && location.hash == "#series=1&frame=5"`)

	// Bragg's law, at 50 mm and with pixels of 0.2 mm.
	resolution := 1 / (2 * math.Sin(math.Atan(math.Hypot(80-10.5, 60-11.5)*0.2/50)/2))
	pointAtPixel(page, 10, 11)
	page.shows("#readout", fmt.Sprintf("x 10, y 11 · value 300 · %.2f Å · spot of 1,200", resolution))
	pointAtPixel(page, 2, 100)
	page.shows("#readout", "x 2, y 100 · masked")

	// The background of 7 is then a fifth of the way from white to black.
	page.fill("#low", "5")
	page.fill("#high", "15")
	expectColour(page, 100, 115, "204,204,204")
	expectColour(page, 2, 116, "196,214,242")
	for _, layer := range []string{"spots", "rings", "regions", "mask"} {
		expectLayer(page, layer)
	}

	// The wheel zooms about the pointer, and a drag takes the pixel along.
	x, y := onFrame(page, 100, 40)
	x, y = page.place("#frame", x, y)
	page.mouse(chromedp.MouseMoved, x, y, false)
	page.do(command(input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: chromedp.MouseWheel, X: x, Y: y, DeltaX: 1, DeltaY: -1500}))
	page.until(`$("#frame").className == "zoomed"`)
	page.mouse(chromedp.MousePressed, x, y, true)
	page.mouse(chromedp.MouseMoved, x-150, y+90, true)
	page.mouse(chromedp.MouseReleased, x-150, y+90, false)
	page.mouse(chromedp.MouseMoved, x-149, y+90, false)
	page.shows("#readout", "x 100, y 40 · value 7")
	page.click("#next")
	page.showsFrame(6)
	page.mouse(chromedp.MouseMoved, x-149, y+90, false)
	page.shows("#readout", "x 100, y 40 · value 8")

	page.clickAt("#spots-plot", 48+500*10/11.0, 80)
	page.showsFrame(10)
	page.click("#recent-frames-1-9")
	page.showsFrame(9)
	page.fill("#number", "12", kb.Enter)
	page.shows("#message", "There is no frame 12.")
	page.until(`colourAt(0.5, 0.5) == "0,0,0,0"`)
	page.click("#follow-hit")
	page.showsFrame(10)
	page.click("#follow-frame")
	page.showsFrame(11)
}

func (p pageTest) touch() {
	run, url := p.serve(p.file("scan.h5"), "")
	run.after("still serving")
	page := openTab(p.T, p.browser, url, 400)
	page.do(chromedp.EmulateViewport(400, 900, chromedp.EmulateTouch))
	page.showsFrame(6)
	x, y := onFrame(page, 100, 40)
	x, y = page.place("#frame", x, y)
	fingers := func(kind input.DispatchTouchEventType, offsets ...float64) {
		points := []*input.TouchPoint{}
		for i, offset := range offsets {
			points = append(points, &input.TouchPoint{ID: new(float64(i)), X: x + offset, Y: y})
		}
		page.do(command(input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: points}))
	}

	// A pinch keeps the pixel that is between the fingers.
	fingers("touchStart", -20, 20)
	fingers("touchMove", -80, 80)
	page.until(`$("#frame").className == "zoomed"`)
	fingers("touchEnd")
	fingers("touchStart", 0)
	fingers("touchEnd")
	page.shows("#readout", "x 100, y 40 · value 8")
}

func (p pageTest) predictions() {
	master, err := demo.Write(p.Context(), p.TempDir(), demo.Options{Columns: 3, Rows: 2, Across: 1, Down: 1})
	mustSucceed(p.T, err)
	cell, _ := demo.Cell.MarshalText()
	page := p.openFinished(master, "--cell "+string(cell))
	page.shows("#details", "lattice")
	awaitPicture(page)
	expectLayer(page, "predictions")

	// A module is wider than the canvas, so it comes binned until there is room.
	if page.asked("bin=2") == 0 || page.asked("bin=1") > 0 {
		p.Error("the whole frame was not fetched in squares of 2")
	}
	page.clickAt("#frame", 0.5, 0.5)
	page.press("+", "+", "+")
	page.await("single pixels", func() bool { return page.asked("bin=1") > 0 })
	if page.asked("x=0&y=0&") != page.asked("bin=2") {
		p.Error("more was fetched than is in sight")
	}
}

func (p pageTest) lostFrames() {
	const name = "<img src=x onerror=alert(1)>.h5"
	saved := filepath.Join(p.TempDir(), "lost.html")
	page := p.openFinished(p.file(name), "--grid 4 --report "+saved)
	page.click("#lost-1-8 button")
	page.shows("#message", "Frame 8 is damaged: ")
	page.clickAt("#map-1", 3.5, 0.5)
	page.shows("#message", "Frame 3 is missing: ")
	for _, page := range []*tab{page, p.open("file://" + saved)} {
		page.shows("#lost", "2–3 missing", "8 damaged", "never written")
		page.shows("h1", name)
		page.until(`!$("img") && !$("#partial")`)
	}
}

func (p pageTest) hotPixels() {
	page := p.openFinished(p.file("hot.h5"), "--hot-pixels "+filepath.Join(p.TempDir(), "hot.npy"))
	page.showsFrame(6)
	page.shows("#hot", "leaves them out", "x 30, y 105")
	page.click("#hot button")
	page.shows("#readout", "x 30, y 105 · saturated")
	page.until(`colourAt(0.5, 0.47) == "225,29,72,255" && $("#warnings").innerText == ""`)

	// The module that finds them has no settings.
	page.click("#settings > summary")
	page.until(`$("#group-spots") && !$("#groups").textContent.includes("outliers")`)
}

// The values in the profile's legend.
const meanProfile, ownProfile = ".u-series:nth-child(2) .u-value", ".u-series:nth-child(3) .u-value"

// pointAtBeam points at the profile's first bin, which no spot is in.
func pointAtBeam(page *tab) { page.pointAt("#profile .u-over", 0.005, 0.5) }

func (p pageTest) profiles() {
	page := p.openFinished(p.file("scan.h5"), "--no-spots --profile --bins 20 --grid 4 --region corner=box:150,110,160,120 --region box:0,0,2,2")
	page.fill("#number", "3", kb.Enter)
	page.showsFrame(3)
	pointAtBeam(page)
	page.shows(meanProfile, "7.500")
	page.shows(ownProfile, "5.000")
	page.shows("#regions", "corner sum", "box:0,0,2,2 sum")
	page.clickAt("#regions svg", 48+500*7/11.0, 80)
	page.showsFrame(7)
	page.shows("#regions output", "frame 7: 900")
	pointAtBeam(page)
	page.shows(ownProfile, "9.000")
	page.until(`!/\b(spot|hit)s?\b/i.test(document.body.innerText)`)
}

func (p pageTest) sums() {
	page := p.openFinished(p.file("scan.h5"), "--sum 5")
	page.shows("#figures", "Frames 12", "mean of a sum")
	page.shows("#counts", "sums of 5 frames")
	page.until(`Array.from($("#counts").querySelectorAll("text[y='166']"), (tick) => tick.textContent).join() == "0,2,4,6,8,10"`)
	page.clickAt("#counts-plot", 48+500*4/11.0, 80)
	page.shows("#caption", "Frames 0–4, summed")
	pointAtPixel(page, 100, 115)
	page.shows("#readout", "value 20 ") // 2 + 3 + 4 + 5 + 6
	page.click("#next")
	page.shows("#caption", "Frames 5–9")
	page.click("#next")
	page.shows("#caption", "Frames 10–11")
	page.click("#previous")
	page.shows("#caption", "Frames 5–9")
}

func tabTo(page *tab, selector string) {
	page.Helper()
	page.await("the focus on "+selector, func() bool {
		page.press(kb.Tab)
		return evaluate[bool](page, `document.activeElement.matches(%q)`, selector)
	})
}

// keyboard also goes through a proxy, which serves the page in a folder.
func (p pageTest) keyboard() {
	saved := filepath.Join(p.TempDir(), "narrow.html")
	run, address := p.serve(p.file("scan.h5"), "--grid 4 --region a_long_name_for_a_region=box:0,0,9,9 --report "+saved)
	run.after("still serving")
	target, err := url.Parse(address)
	mustSucceed(p.T, err)
	proxy := httptest.NewServer(http.StripPrefix("/baton", httputil.NewSingleHostReverseProxy(target)))
	p.Cleanup(proxy.Close)

	page := openTab(p.T, p.browser, proxy.URL+"/baton/", 400)
	page.showsFrame(6)
	tabTo(page, "#frame")
	page.shows("#readout", "x 80, y 60 · value 8")
	page.press("+", "+", "+", "+", "+", kb.ArrowRight, kb.ArrowRight, kb.ArrowUp, kb.PageUp)
	page.shows("#readout", "x 82, y 59 · value 7")
	tabTo(page, "#settings > summary")
	page.press(kb.Enter)
	page.shows("#group-spots", "spots")
	tabTo(page, "#map-1")
	page.press(kb.ArrowDown, kb.ArrowLeft)
	page.shows("#grid output", "column 1, row 2: frame 9, 0 spots")
	page.press(kb.Enter)
	page.showsFrame(9)
	tabTo(page, "#spots-plot")
	page.press(kb.Home, kb.ArrowRight, kb.Enter)
	page.showsFrame(1)
	tabTo(page, "#profile-plot")
	page.press(kb.ArrowLeft)
	page.shows(ownProfile, "3.000")

	evaluate[bool](page, `for (const details of document.querySelectorAll("details")) details.open = true; true`)
	for _, page := range []*tab{page, openTab(p.T, p.browser, "file://"+saved, 400)} {
		if width := evaluate[int](page, "document.documentElement.scrollWidth"); width > 400 {
			p.Errorf("the page is %d pixels wide", width)
		}
	}
}
