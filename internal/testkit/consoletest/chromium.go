package consoletest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"flightroom/internal/testkit/realpart"
	"flightroom/internal/testkit/servertest"
)

// patience is how long a page gets to come to a state, on a busy machine.
const patience = 2 * time.Minute

// chromium is the one browser of a test binary.
var chromium struct {
	once  sync.Once
	ctx   context.Context
	err   error
	close func()
}

// Main runs a package's tests, and then closes the browser if they started it.
func Main(m *testing.M) {
	m.Run()
	if chromium.close != nil {
		chromium.close()
	}
}

func start(program string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true),
		// The address bar's popups would start a process of their own for each window.
		chromedp.Flag("disable-features", "Translate,AutofillServerCommunication,OptimizationHints,PasswordLeakDetection,WebUIOmniboxPopup,WebUIOmniboxAimPopup"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Chromium refuses to start as root with its sandbox on.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, free := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, quit := chromedp.NewContext(allocator)
	chromium.ctx, chromium.err = ctx, chromedp.Do(ctx)
	chromium.close = func() {
		quit()
		free()
	}
}

// Tab is a Chromium window with cookies of its own. A script error or a breach
// of the content security policy fails the test, and any other failure ends it.
type Tab struct {
	ctx  context.Context
	url  string
	tb   testing.TB
	look Look
}

// Browse opens a tab in which nobody has signed in. The test is skipped without Chromium.
func Browse(tb testing.TB, r *servertest.Replica) *Tab {
	tb.Helper()
	program := realpart.Find(tb, "chromium")
	chromium.once.Do(func() { start(program) })
	if chromium.err != nil {
		tb.Fatal(chromium.err)
	}
	ctx, closeTab := chromedp.NewContext(chromium.ctx, chromedp.WithNewBrowserContext(), chromedp.WithNewWindow(true))
	var reading sync.WaitGroup
	tb.Cleanup(func() {
		closeTab()
		reading.Wait()
	})
	if err := chromedp.Do(ctx); err != nil {
		tb.Fatal(err)
	}
	messages := chromedp.Console(ctx)
	reading.Go(func() {
		for m, err := range messages {
			// Chromium also logs each refusal and network cut, which tests bring about on purpose.
			cut := strings.Contains(m.Text, "ERR_INTERNET_DISCONNECTED") || strings.Contains(m.Text, "Bad Gateway")
			refusal := strings.HasPrefix(m.Text, "Failed to load resource") && (cut || !strings.Contains(m.URL, "/static/"))
			if err == nil && (m.Type == "error" || m.Type == chromedp.ConsoleException) && !refusal {
				tb.Errorf("the browser reports: %v", m)
			}
		}
	})
	return &Tab{ctx: ctx, url: "http://" + r.Address(), tb: tb}
}

// BrowseAs opens a tab in which a user has signed in and landed on a path.
func BrowseAs(tb testing.TB, r *servertest.Replica, email, path string) *Tab {
	tb.Helper()
	return Browse(tb, r).SignIn(r, email, path)
}

// SignIn signs a user in, and lands on a path.
func (t *Tab) SignIn(r *servertest.Replica, email, path string) *Tab {
	t.tb.Helper()
	return t.Open(signInLink(t.tb, r, email, path))
}

// ClickAndStay clicks on something that would leave the page, waits for the browser to ask about that, and chooses to stay.
func (t *Tab) ClickAndStay(words string) *Tab {
	t.tb.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	prompts := chromedp.Events(ctx, page.JavascriptDialogOpening)
	// The click does not return while the prompt is open.
	answered := make(chan error, 1)
	go func() {
		defer close(answered)
		for _, err := range prompts {
			if err == nil {
				_, err = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: false})
			}
			answered <- err
			return
		}
		answered <- errors.New("the browser did not ask before leaving")
	}()
	t.Click(words)
	if err := <-answered; err != nil {
		t.tb.Fatal(err)
	}
	return t
}

// Offline cuts the tab off from the network, or connects it again.
func (t *Tab) Offline(off bool) *Tab {
	t.tb.Helper()
	conditions := []*network.Conditions{{Offline: off, DownloadThroughput: -1, UploadThroughput: -1}}
	_, err := chromedp.Call(t.ctx, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: conditions})
	if err != nil {
		t.tb.Fatal(err)
	}
	return t
}

func run[T any](t *Tab, action chromedp.Action[T]) T {
	t.tb.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	return must[T](t)(chromedp.Run(ctx, action))
}

func must[T any](t *Tab) func(T, error) T {
	return func(result T, err error) T {
		t.tb.Helper()
		if err != nil {
			t.tb.Fatal(err)
		}
		return result
	}
}

// Open goes to a path or a whole address.
func (t *Tab) Open(address string) *Tab {
	t.tb.Helper()
	if strings.HasPrefix(address, "/") {
		address = t.url + address
	}
	run(t, chromedp.Navigate(address))
	return t
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](t *Tab, expression string) T {
	t.tb.Helper()
	return run(t, chromedp.Evaluate[T](expression))
}

// Until waits for a JavaScript expression to be true of a loaded page.
func (t *Tab) Until(expression string) *Tab {
	t.tb.Helper()
	await[bool](t, "Boolean("+expression+")")
	return t
}

// await returns the first truthy value of an expression. It asks again and again, because a wait inside the page would not survive a navigation.
func await[T any](t *Tab, expression string) T {
	t.tb.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, patience)
	defer cancel()
	for {
		values, err := chromedp.Run(ctx, chromedp.Evaluate[[]T](`[document.readyState === "complete" && `+expression+`].filter(Boolean)`))
		if err == nil && len(values) > 0 {
			return values[0]
		}
		select {
		case <-time.After(40 * time.Millisecond):
		case <-ctx.Done():
			t.tb.Fatalf("never true (%v): %s\non a page that says: %s", err, expression, Eval[string](t, "document.body.innerText"))
		}
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string
	return string(quoted)
}

// Sees waits until each text is visible.
func (t *Tab) Sees(texts ...string) *Tab {
	t.tb.Helper()
	for _, text := range texts {
		t.Until(shows(text))
	}
	return t
}

// Lacks waits until none of the texts is visible.
func (t *Tab) Lacks(texts ...string) *Tab {
	t.tb.Helper()
	for _, text := range texts {
		t.Until("!" + shows(text))
	}
	return t
}

func shows(text string) string {
	return `document.body.innerText.replace(/\s+/g, " ").includes(` + quote(text) + `)`
}

// visible is an expression for the first visible match of a selector that has the words, inside any open dialog.
func visible(selector, words string) string {
	return fmt.Sprintf(`[...(document.querySelector(":popover-open") ?? document).querySelectorAll(%s)].find(
		(e) => e.checkVisibility() && !e.disabled && (e.innerText.trim() === %s || e.ariaLabel === %[2]s))`, quote(selector), quote(words))
}

const pressable = "a, button, summary, label"

// Offers reports whether something with the words can be clicked now.
func (t *Tab) Offers(words string) bool {
	t.tb.Helper()
	return Eval[bool](t, "Boolean("+visible(pressable, words)+")")
}

// Withholds waits until nothing with any of the words can be clicked.
func (t *Tab) Withholds(words ...string) *Tab {
	t.tb.Helper()
	for _, each := range words {
		t.Until("!" + visible(pressable, each))
	}
	return t
}

// aim scrolls to an element and gives its middle. Should the page have moved by the time of the click, that click is voided.
const aim = `((e) => {
	if (!e) return null;
	e.scrollIntoView({block: "center", behavior: "instant"});
	window.missed = false;
	addEventListener("click", (event) => {
		window.missed = !e.contains(event.target);
		if (window.missed) event.preventDefault(), event.stopImmediatePropagation();
	}, {capture: true, once: true});
	const box = e.getBoundingClientRect();
	return [box.x + box.width / 2, box.y + box.height / 2];
})`

// Click clicks, with the mouse, on what has exactly the words.
func (t *Tab) Click(words string) *Tab {
	t.tb.Helper()
	const tries = 5
	for range tries {
		at := await[[]float64](t, aim+"("+visible(pressable, words)+")")
		run(t, chromedp.MouseClickXY(at[0], at[1]))
		// A page that cannot be asked is being left, so the click has hit.
		if missed, _ := chromedp.Run(t.ctx, chromedp.Evaluate[bool]("window.missed === true")); !missed {
			return t
		}
	}
	t.tb.Fatalf("something covers %q", words)
	return t
}

// Fill replaces what the control with the label holds, and leaves the focus there.
func (t *Tab) Fill(label, text string) *Tab {
	t.tb.Helper()
	tag := await[string](t, `((found) => {
		const e = found?.control ?? found;
		e?.focus();
		if (e?.select) e.select();
		else if (e) e.value = `+quote(text)+`;
		return e?.localName;
	})(`+visible("label, textarea, input", label)+`)`)
	if tag != "select" {
		must[chromedp.Void](t)(chromedp.Call(t.ctx, input.InsertText, input.InsertTextParams{Text: text}))
	}
	return t
}

// Key presses keys, as package kb spells them.
func (t *Tab) Key(keys string, modifiers ...chromedp.Modifier) *Tab {
	t.tb.Helper()
	run(t, chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
	return t
}
