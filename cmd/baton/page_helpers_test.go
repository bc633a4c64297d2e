package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// startBrowser runs a headless Chromium until the test ends. The library adds --no-sandbox for root alone.
func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && strings.Contains(os.Getenv("BATON_REQUIRE"), "chromium") {
		t.Fatalf("BATON_REQUIRE names chromium: %v", err)
	} else if err != nil {
		t.Skipf("the page is tested in Chromium: %v", err)
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(time.Minute))
	allocator, remove := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(remove)
	browser, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	mustSucceed(t, chromedp.Do(browser))
	return browser
}

// A tab fails its test if a script does, or if anything is asked of another origin.
type tab struct {
	*testing.T
	ctx context.Context

	mutex    sync.Mutex
	requests []string // "METHOD URL"
	faults   []string
}

func openTab(t *testing.T, browser context.Context, url string, width int64) *tab {
	p := &tab{T: t}
	ctx, stop := chromedp.NewContext(browser, chromedp.WithNewWindow(true), chromedp.WithListener(p.hear))
	mustSucceed(t, chromedp.Do(ctx))
	var cancel func()
	p.ctx, cancel = context.WithTimeout(ctx, 2*time.Minute)
	t.Cleanup(func() {
		cancel()
		stop()
		p.mutex.Lock()
		defer p.mutex.Unlock()
		for _, request := range p.requests {
			if _, asked, _ := strings.Cut(request, " "); !strings.HasPrefix(asked, url) && !strings.HasPrefix(asked, "data:") {
				t.Errorf("the page made the request %s", request)
			}
		}
		for _, fault := range p.faults {
			t.Errorf("the console has %s", fault)
		}
	})
	// Other tabs are open at the same time.
	p.do(command(emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}),
		chromedp.EmulateViewport(width, 900), chromedp.Navigate(url))
	return p
}

func command[Params, Result any](method cdp.Command[Params, Result], params Params) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, method, params)
		return err
	})
}

func (p *tab) hear(event any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		p.requests = append(p.requests, e.Request.Method+" "+e.Request.URL)
	case *runtime.EventExceptionThrown:
		p.faults = append(p.faults, asJSON(e.ExceptionDetails))
	case *runtime.EventConsoleAPICalled:
		p.faults = append(p.faults, asJSON(e.Args))
	case *cdplog.EventEntryAdded:
		// The browser also logs the API's refusals, which the page shows.
		if e.Entry.Level == "error" && (e.Entry.Source != "network" || strings.Contains(e.Entry.URL, "/assets/")) {
			p.faults = append(p.faults, e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

// asked counts the requests that hold a text.
func (p *tab) asked(text string) (count int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, request := range p.requests {
		if strings.Contains(request, text) {
			count++
		}
	}
	return count
}

func (p *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

// inPage gives an expression $(selector), and colourAt(x, y) for shares of the frame's canvas.
const inPage = `{
	const $ = (selector) => document.querySelector(selector);
	const colourAt = (x, y) => {
		const canvas = $("#frame"), copy = new OffscreenCanvas(1, 1).getContext("2d");
		copy.drawImage(canvas, -Math.floor(x * canvas.width), -Math.floor(y * canvas.height));
		return copy.getImageData(0, 0, 1, 1).data.join();
	};
	%s
}`

func evaluate[T any](p *tab, format string, args ...any) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(inPage, fmt.Sprintf(format, args...))))
	if err != nil {
		p.Fatalf("%s: %v", fmt.Sprintf(format, args...), err)
	}
	return value
}

func (p *tab) await(what string, condition func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("waited in vain for %s, on the page\n%.3000s", what, evaluate[string](p, "document.body.innerText"))
		}
	}
}

// until waits for an expression to be true. Until then it may also fail, as it does while the page loads.
func (p *tab) until(format string, args ...any) {
	p.Helper()
	expression := fmt.Sprintf(format, args...)
	p.await(expression, func() bool {
		holds, _ := chromedp.Run(p.ctx, chromedp.Evaluate[bool](fmt.Sprintf(inPage, "!!("+expression+")")))
		return holds
	})
}

// shows waits until an element has all of some texts, with any white space taken as a blank.
func (p *tab) shows(selector string, texts ...string) {
	p.Helper()
	p.until(`%s.every((text) => $(%q).checkVisibility() && $(%[2]q).innerText.replace(/\s+/g, " ").includes(text))`, asJSON(texts), selector)
}

func (p *tab) showsFrame(number int) {
	p.Helper()
	p.until(`$("#caption").innerText == "Frame %d" && $("#viewer").ariaBusy == "false"`, number)
}

// polls waits until the page has finished a poll that starts from now.
func (p *tab) polls() {
	p.Helper()
	want := p.asked("/api/v1/state") + 2
	p.await("a poll", func() bool { return p.asked("/api/v1/state") >= want })
}

// place scrolls an element into sight, and returns a point at shares of its box, or in the units of a drawing.
func (p *tab) place(selector string, x, y float64) (float64, float64) {
	p.Helper()
	p.until(`$(%q).checkVisibility()`, selector)
	at := evaluate[[2]float64](p, `const target = $(%q), [x, y] = [%v, %v];
		target.scrollIntoView({block: "nearest"});
		const box = target.getBoundingClientRect(), point = target.getScreenCTM && new DOMPoint(x, y).matrixTransform(target.getScreenCTM());
		point ? [point.x, point.y] : [box.left + x * box.width, box.top + y * box.height]`, selector, x, y)
	return at[0], at[1]
}

func (p *tab) mouse(kind input.DispatchMouseEventType, x, y float64, held bool) {
	p.Helper()
	event := input.DispatchMouseEventParams{Type: kind, X: x, Y: y}
	if held || kind == chromedp.MouseReleased {
		event.Button, event.ClickCount = input.MouseButtonLeft, 1
	}
	p.do(command(input.DispatchMouseEvent, event))
}

func (p *tab) pointAt(selector string, x, y float64) {
	p.Helper()
	x, y = p.place(selector, x, y)
	p.mouse(chromedp.MouseMoved, x, y, false)
}

func (p *tab) clickAt(selector string, x, y float64) {
	p.Helper()
	p.do(chromedp.MouseClickXY(p.place(selector, x, y)))
}

func (p *tab) click(selector string) {
	p.Helper()
	p.clickAt(selector, 0.5, 0.5)
}

func (p *tab) press(keys ...string) {
	p.Helper()
	p.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// fill types over what a field has.
func (p *tab) fill(selector string, keys ...string) {
	p.Helper()
	p.until(`$(%q).checkVisibility() && ($(%[1]q).focus(), $(%[1]q).select(), document.activeElement == $(%[1]q))`, selector)
	p.press(keys...)
}
