package main

import (
	"path/filepath"

	"github.com/chromedp/chromedp/kb"
)

// planes goes by the frames' backgrounds, of 2 + i counts. The bins' middles are at 1, 2, 4, 8, 16 and 32 mm.
func (p pageTest) planes() {
	saved := filepath.Join(p.TempDir(), "planes.html")
	run, url := p.serve(p.file("<img src=x onerror=alert(1)>.h5"),
		"--no-spots --unit r --bins 6 --range 0.70710678:45.254834 --log-bins --errors poisson --cake 4 --monitor 1000 --report "+saved)
	run.after("still serving")
	page := openTab(p.T, p.browser, url, 400)
	at := func(column, row, rows float64) (float64, float64) {
		return 48 + 500*(column+0.5)/6, 270 - 260*(row+0.5)/rows
	}
	x, y := at(2, 7, 12)
	page.clickAt("#waterfall-plot", x, y)
	page.showsFrame(7)
	page.shows("#frame-cake", "of frame 7")
	page.pointAt("#waterfall-plot", x, y)
	page.shows("#waterfall output", "frame 7 · r 4 mm · intensity 0.009")
	x, y = at(0, 3, 12)
	page.pointAt("#waterfall-plot", x, y)
	page.shows("#waterfall output", "frame 3 · r 1 mm · lost")
	x, y = at(0, 2, 4)
	page.pointAt("#cake-plot", x, y)
	page.shows("#cake output", "χ 0° to 90° · r 1 mm · intensity 0.0078889") // 71 counts in nine frames
	pointAtBeam(page)
	page.shows(ownProfile, "0.009000 ± 0.000")
	page.until(`$("#log-intensity").checked`)

	tabTo(page, "#waterfall-plot")
	page.press(kb.End, kb.ArrowDown, kb.ArrowDown, kb.Enter)
	page.showsFrame(9)
	page.shows("#frame-cake", "of frame 9")
	tabTo(page, "#frame-cake-plot")
	page.press(kb.ArrowLeft, kb.ArrowDown)
	page.shows("#frame-cake output", "χ -90° to 0° · r 4 mm · intensity 0.011")
	page.press(kb.ArrowRight, kb.ArrowRight, kb.ArrowRight, kb.ArrowRight)
	page.shows("#frame-cake output", "r 32 mm · no pixels")
	page.until(`document.documentElement.scrollWidth <= 400`)

	page.click("#settings > summary")
	page.click("#group-profile > summary")
	page.click("#group-profile-corrections > summary")
	page.until(`$("#field-profile-corrections-monitor").value == "1000" && $("#field-profile-errors").value == "poisson" && $("#field-profile-corrections-dark")`)

	report := openTab(p.T, p.browser, "file://"+saved, 400)
	report.shows("#waterfall", "red marks lost frames", "empty")
	report.until(`$("#cake image") && $(".logarithmic").checkVisibility() && document.documentElement.scrollWidth <= 400`)
	report.click("#log-intensity")
	report.until(`$(".linear").checkVisibility() && !$(".logarithmic").checkVisibility()`)
}

func (p pageTest) floats() {
	page := p.openFinished(p.file("floats.h5"), "--no-spots")
	page.showsFrame(1)
	page.shows("#figures", "1.4234 counts")
	for _, pixel := range []struct {
		x, y float64
		text string
	}{{100, 110, "value 0.0012345 "}, {50, 110, "value -0.002 "}, {25, 25, "masked"}, {25, 55, "saturated"}} {
		pointAtPixel(page, pixel.x, pixel.y)
		page.shows("#readout", pixel.text)
	}
	page.click("#layer-rings")
	expectColour(page, 25, 25, "196,214,242")
	expectColour(page, 25, 55, "225,29,72")
	page.until(`$("#low").value == -0.00201 && $("#high").value == 0.00609`) // 2.5 times the step between the halves
	expectColour(page, 50, 110, "255,255,255")
	expectColour(page, 100, 110, "153,153,153")
}
