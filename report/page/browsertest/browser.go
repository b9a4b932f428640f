// Package browsertest drives headless Chromium for tests. The browser can reach nothing but 127.0.0.1.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// patience bounds the start of the browser and each wait. It is long, as it only ends a test that has failed.
const patience = 2 * time.Minute

// Screen is the size of a window.
type Screen struct {
	Name          string
	Width, Height int64
}

// The screens that the page is made for.
var (
	Desktop = Screen{Name: "desktop", Width: 1280, Height: 800}
	Phone   = Screen{Name: "phone", Width: 360, Height: 740}
)

// Browser is one tab. Each method fails the test on an error.
type Browser struct {
	t   testing.TB
	tab context.Context
}

// Start starts a browser that ends with the test. Without chromium on the PATH it skips the test, or fails it if
// ZONEGATE_REQUIRE_SERVERS is 1.
func Start(t testing.TB) *Browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("ZONEGATE_REQUIRE_SERVERS") != "1" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	// chromedp turns the sandbox off for root only, as Chromium does not start otherwise.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	process, endProcess := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(endProcess)
	tab, closeTab := chromedp.NewContext(process)
	t.Cleanup(closeTab)
	if err := chromedp.Do(tab); err != nil {
		t.Fatal(err)
	}
	b := &Browser{t: t, tab: tab}
	b.Resize(Desktop)
	return b
}

func run[Result any](b *Browser, action chromedp.Action[Result]) Result {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// Resize gives the window another size.
func (b *Browser) Resize(screen Screen) {
	b.t.Helper()
	run(b, chromedp.EmulateViewport(screen.Width, screen.Height))
}

// DisableScripts turns the pages' JavaScript off. Eval still works.
func (b *Browser) DisableScripts() {
	b.t.Helper()
	if _, err := chromedp.Call(b.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		b.t.Fatal(err)
	}
}

// Open loads a page.
func (b *Browser) Open(url string) {
	b.t.Helper()
	run(b, chromedp.Navigate(url))
}

// Click clicks on the first element that a CSS selector matches.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	run(b, chromedp.Click(chromedp.CSS(selector)))
}

// Type types into the first element that a CSS selector matches.
func (b *Browser) Type(selector, text string) {
	b.t.Helper()
	run(b, chromedp.SendKeys(chromedp.CSS(selector), text))
}

// Eval returns the value of a JavaScript expression, as text.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("String("+expression+")"))
}

// Text returns what a reader sees of the first element that a CSS selector matches, or "" if there is none.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	return b.Eval(textOf(selector))
}

func textOf(selector string) string {
	return fmt.Sprintf(`(e => e?.checkVisibility() ? e.innerText : "")(document.querySelector(%q))`, selector)
}

// Until waits for an element to show all the parts. Meanwhile it acts as a reader who keeps coming back to the tab, which
// makes the page refresh without waiting for its timer.
func (b *Browser) Until(selector string, parts ...string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	var text string
	for ctx.Err() == nil {
		// An error means that a page is being loaded.
		seen, err := chromedp.Run(ctx, chromedp.Evaluate[string](`document.dispatchEvent(new Event("visibilitychange")), `+textOf(selector)))
		if err == nil {
			text = seen
		}
		if err == nil && holdsAll(text, parts) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.t.Fatalf("%s never showed %q; it has:\n%s", selector, parts, text)
}

func holdsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// WantNoSidewaysScroll fails the test if the page, with all its folds open, is wider than the window.
func (b *Browser) WantNoSidewaysScroll() {
	b.t.Helper()
	const excess = `(() => {
		const closed = [...document.querySelectorAll("details:not([open])")];
		closed.forEach(fold => fold.open = true);
		const excess = document.documentElement.scrollWidth - document.documentElement.clientWidth;
		closed.forEach(fold => fold.open = false);
		return excess;
	})()`
	if pixels := b.Eval(excess); pixels != "0" {
		b.t.Errorf("%s is %s px too wide for %s px", b.Eval("location.href"), pixels, b.Eval("innerWidth"))
	}
}

// Screenshot returns the whole page as a PNG.
func (b *Browser) Screenshot() []byte {
	b.t.Helper()
	return run(b, chromedp.FullScreenshot(100))
}
