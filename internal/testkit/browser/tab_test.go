package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/boucle-go/boucle/internal/testkit/household"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var shotsDir = flag.String("shots", "", "keep a picture of each page in this folder")

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// The sizes of the window.
const (
	deskWidth  = 1040
	phoneWidth = 360
	height     = 760
)

// A tab is a browser of its own that has opened a server's link. A message in its console fails the test.
type tab struct {
	t      *testing.T
	ctx    context.Context
	server *household.Server
	axe    string
}

func openTab(t *testing.T, server *household.Server) *tab {
	t.Helper()
	axe, err := os.ReadFile(os.Getenv("BOUCLE_TEST_AXE"))
	if err != nil {
		testenv.Missing(t, "$BOUCLE_TEST_AXE")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("hide-scrollbars", true),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := &tab{t: t, ctx: ctx, server: server, axe: string(axe)}
	b.do(chromedp.EmulateViewport(deskWidth, height))
	b.watchConsole()
	b.do(chromedp.Navigate(server.Link))
	return b
}

// watchConsole catches what the content security policy has blocked, and errors in the script.
func (b *tab) watchConsole() {
	ctx, cancel := context.WithCancel(b.ctx)
	messages := chromedp.Console(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && message.Source != "network" { // a refusal, which some tests ask for, is logged there
				b.t.Errorf("in the console: %s", message)
			}
		}
	}()
	b.t.Cleanup(func() {
		cancel()
		<-done
	})
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testenv.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	testenv.Must(b.t, err)
	return value
}

func (b *tab) open(path string) { b.do(chromedp.Navigate(b.server.URL + path)) }

// text returns what a person can read on the page.
func (b *tab) text() string { return evaluate[string](b, "document.body.innerText") }

// await returns once the page shows words, without a reload.
func (b *tab) await(words string) {
	b.t.Helper()
	testenv.Eventually(b.t, strconv.Quote(words), func() bool { return strings.Contains(b.text(), words) })
}

// tabTo presses Tab until the control with that label has the focus, as a person without a mouse would.
func (b *tab) tabTo(label string) {
	b.t.Helper()
	const labelOfFocus = `(e => e === document.body ? "" : (e.labels?.[0] ?? e).innerText)(document.activeElement)`
	const maxPresses = 200
	for range maxPresses {
		b.do(chromedp.KeyEvent(kb.Tab))
		if strings.Contains(evaluate[string](b, labelOfFocus), label) {
			return
		}
	}
	b.t.Fatalf("the keyboard does not reach %q on this page:\n%s", label, b.text())
}

// write types into the box with that label.
func (b *tab) write(label, words string) {
	b.t.Helper()
	b.tabTo(label)
	b.do(chromedp.KeyEvent(words))
}

// press uses a button or a link by keyboard, and returns the status code of the page that it leads to.
func (b *tab) press(label string) int {
	b.t.Helper()
	b.tabTo(label)
	response, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent(kb.Enter))
	testenv.Must(b.t, err)
	return int(response.Status)
}

// act presses a button, whose action has to end with that notice.
func (b *tab) act(label, notice string) {
	b.t.Helper()
	b.press(label)
	testenv.Contains(b.t, b.text(), notice)
}

// violations returns what axe-core finds on the page, a line each.
func (b *tab) violations() string {
	b.t.Helper()
	evaluate[bool](b, b.axe+"; true")
	return evaluate[string](b, `axe.run({preload: false}).then(result => result.violations.flatMap(
		violation => violation.nodes.map(node => violation.id + ": " + node.html)).join("\n"))`)
}

// check runs axe-core on the page, in light on a desk and in dark on a phone, where it must not scroll sideways.
func (b *tab) check(name string) {
	b.t.Helper()
	for _, look := range []struct {
		scheme string
		width  int64
	}{{"dark", phoneWidth}, {"light", deskWidth}} {
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme})
		testenv.Must(b.t, err)
		b.do(chromedp.EmulateViewport(look.width, height))

		where := fmt.Sprintf("%s-%s", name, look.scheme)
		testenv.Equal(b.t, "violations in "+where, b.violations(), "")
		width := evaluate[int64](b, "document.documentElement.scrollWidth")
		testenv.Equal(b.t, "the width of "+where, width, look.width)
		if *shotsDir != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			testenv.Must(b.t, err)
			testenv.Write(b.t, *shotsDir, where+".png", string(picture))
		}
	}
}
