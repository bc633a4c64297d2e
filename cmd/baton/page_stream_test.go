package main

import (
	"net/http"
	"path/filepath"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (p pageTest) states() {
	detector, port := freeLoopbackAddress(p.T), strings.TrimPrefix(freeLoopbackAddress(p.T), "tcp://")
	run, url := p.serve(detector, "--series 1 --http "+port)
	page := p.open(url)
	page.shows("#state", "waiting for the detector")
	p.play("scan.h5", detector).ends(exitDone)
	page.shows("#state", "stopped")
	page.showsFrame(10)
	run.interrupt()
	run.status()
	page.shows("#connection", "Baton has exited")
	page.shows("#top", "stopped", "Frames 12")

	// Another on the same port is picked up.
	p.serve(freeLoopbackAddress(p.T), "--http "+port)
	page.shows("#top", "waiting for the detector", "Frames 0")

	// One that goes unannounced is not taken to have stopped.
	page.until(`window.fetch = () => Promise.reject(new TypeError())`)
	page.shows("#connection", "Not connected")
	page.until(`!$("#state").checkVisibility()`)
}

// resting sees that an idle page asks only for the state and changes nothing, and that it still wakes.
func (p pageTest) resting() {
	detector := freeLoopbackAddress(p.T)
	_, url := p.serve(detector, "")
	page := p.open(url)
	page.until(`window.changes = 0, new MutationObserver(() => changes++).observe(document, {subtree: true, childList: true, attributes: true}), true`)
	page.await("a poll with no other work", func() bool {
		others := func() int { return page.asked(url) - page.asked("/api/v1/state") + evaluate[int](page, "changes") }
		before := others()
		page.polls()
		return others() == before
	})
	p.play("scan.h5", detector).ends(exitDone)
	page.showsFrame(10)
}

func (p pageTest) partial() {
	detector, saved := freeLoopbackAddress(p.T), filepath.Join(p.TempDir(), "partial.html")
	run, url := p.serve(detector, "--report "+saved)
	p.play("scan.h5", detector, "--count", "10000", "--rate", "20")
	page := p.open(url)
	page.shows("#state", "running")
	page.click("#follow-frame")
	page.shows("#caption", "Frame ")
	first := evaluate[string](page, `$("#caption").innerText`)
	page.until(`$("#caption").innerText != %q`, first)

	// A hidden tab asks for no frames.
	page.until(`Object.defineProperty(document, "hidden", {value: true})`)
	page.polls()
	before := page.asked("/frames")
	if page.polls(); page.asked("/frames") != before {
		p.Error("a hidden tab asks for frames")
	}

	run.interrupt()
	run.ends(exitInterrupted)
	report := p.open("file://" + saved)
	report.shows("#partial", "This report is partial", "interrupted")
	report.until(`!$("script") && $("#best image")`)
}

// overload uses the warning, which moves all that is below it, to try what survives a refresh.
func (p pageTest) overload() {
	detector := freeLoopbackAddress(p.T)
	_, url := p.serve(detector, "")
	p.play("bright.h5", detector).ends(exitDone)
	page := p.open(url)
	page.shows("#warnings", "Overload")
	page.shows("#figures", "Frames 12")
	page.click("#settings > summary")
	page.click("#group-spots > summary")
	page.fill("#field-spots-hit_spots", "4")
	page.fill("#number", "5", kb.Enter)
	page.showsFrame(5)
	page.click("#zoom-in")
	page.until(`(scrollTo(0, 0), true)`)

	// The button is pressed before the next series, and let go after it.
	x, y := page.place("#best button", 0.5, 0.5)
	page.mouse(chromedp.MousePressed, x, y, true)
	// On a busy machine, a press may come before the timer of the last release.
	page.until(`dispatchEvent(new PointerEvent("pointerup")), dispatchEvent(new PointerEvent("pointerdown"))`)
	p.play("scan.h5", detector, "--count", "11").ends(exitDone)
	page.await("the overload to pass", func() bool { return !strings.Contains(httpText(p.T, url), `class="warning">overload`) })
	page.polls()
	page.mouse(chromedp.MouseReleased, x, y, false)
	page.showsFrame(6)
	page.until(`$("#warnings").innerText == ""`)
	page.shows("#history", "frame 11", "overload")

	page.fill("#field-spots-sigma_strong", "2.")
	page.until(`(scrollTo(0, 700), true)`)
	p.change(http.MethodPatch, url+"api/v1/settings", `{"spots":{"min_size":2}}`)
	page.until(`$("#field-spots-min_size").value == "2"`)
	page.shows("#history", `{"spots":{"min_size":2}}`)
	const kept = `[$("#field-spots-hit_spots").value, document.activeElement.value, $("#frame").className, scrollY, location.hash].join()`
	if got := evaluate[string](page, kept); got != "4,2.,zoomed,700,#series=1&frame=6" {
		p.Errorf("after refreshes the page has %s", got)
	}
}

func (p pageTest) series() {
	detector := freeLoopbackAddress(p.T)
	_, url := p.serve(detector, "--profile --bins 20 --viewer-memory 1kB --root "+p.TempDir())
	page := p.open(url)
	page.click("#next-series > summary")
	page.fill("#field-name", "../<b>")
	for field, text := range map[string]string{"columns": "4", "angle": "0", "origin": "x=1, y=2, z=3", "column_step": "x=0.5", "row_step": "y=0.25"} {
		page.fill("#field-grid-"+field, text)
	}
	page.press(kb.Enter)
	page.shows("#field-name-error", `"../<b>" is no plain name`)
	page.fill("#field-name", "<b>one", kb.Enter)
	page.shows("#planned", "<b>one, a grid of 4 columns")
	p.play("scan.h5", detector).ends(exitDone)
	page.shows("#grid", "2.30, 1.80", "1.9 2.325 3") // 1 + 1.8 × 0.5, 2 + 1.3 × 0.25
	page.until(`$("#planned").innerText == "" && $("#next-form output").innerText == ""`)

	p.change(http.MethodPut, url+"api/v1/next-series", `{"grid":{"columns":4,"angle":90,"origin":{"x":1,"y":2,"z":3},"column_step":{"x":0.5},"row_step":{"z":1}}}`)
	p.play("scan.h5", detector).ends(exitDone)
	page.shows("#grid-1", "at 0°", "<b>one")
	page.shows(".positions", "2.30, 1.80, 1.80", "1.9 2.325 4.3")

	p.play("scan.h5", detector, "--count", "6").ends(exitDone)
	page.showsFrame(5)
	page.until(`!$(".scan")`)
	page.click("#series-1 button")
	page.showsFrame(6)
	page.shows("#details", "50 spots", "of an earlier series")
	page.clickAt("#earlier-scan #map-1", 1.5, 0.5)
	page.shows("#message", "The pixels of frame 1 are no longer held")
	pointAtBeam(page)
	page.shows(ownProfile, "3.000")
}

func (p pageTest) settings() {
	_, url := p.serve(freeLoopbackAddress(p.T), "")
	page := p.open(url)
	page.click("#settings > summary")
	page.click("#group-spots > summary")
	page.shows("#field-spots-kernel_size-help", "Half-width", "From 1 to 7")
	page.until(`$("#field-spots-hit_spots").value == "16" && $("#field-spots-algorithm").length == 2 && !$("#token").checkVisibility()`)

	page.fill("#field-spots-hit_spots", "25")
	page.click("#field-spots-ice_rings")
	page.fill("#field-spots-kernel_size", "9", kb.Enter)
	page.shows("#field-spots-kernel_size-error", "kernel_size", "7")
	page.fill("#field-spots-kernel_size", "3", kb.Enter)
	page.shows("#settings-form output", "version 1")
	page.shows("#history", `version 1: {"spots":{"hit_spots":25,"ice_rings":true}}`)

	page.fill("#field-spots-hit_spots", kb.Backspace, kb.Enter)
	page.until(`$("#field-spots-hit_spots").value == "16" && !$(".changed")`)
	page.shows("#history", `version 2: {"spots":{"hit_spots":null}}`)
}

func (p pageTest) token() {
	p.Setenv("BATON_TOKEN", "sesame")
	_, url := p.serve(freeLoopbackAddress(p.T), "")
	page := p.open(url)
	page.click("#settings > summary")
	page.click("#group-spots > summary")
	page.fill("#field-spots-hit_spots", "25", kb.Enter)
	page.shows("#settings-form output", "Give the token")
	page.press("sesam", kb.Enter)
	page.shows("#settings-form output", "not this Baton's token")
	page.fill("#token", "sesame", kb.Enter)
	page.shows("#settings-form output", "Applied, as version 1")
}
