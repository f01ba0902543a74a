package consoletest

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Look is a colour scheme and a window's width.
type Look struct {
	Scheme string
	Width  int64
}

func (l Look) String() string { return fmt.Sprintf("%s-%d", l.Scheme, l.Width) }

// Looks are both schemes and both widths. Only colours differ by scheme, and IsLegible checks those of both at each width.
var Looks = []Look{{"light", 1280}, {"dark", 390}}

// In gives the window a look.
func (t *Tab) In(look Look) *Tab {
	t.tb.Helper()
	t.look.Width = look.Width
	run(t, chromedp.EmulateViewport(look.Width, 700))
	return t.inScheme(look.Scheme)
}

func (t *Tab) inScheme(scheme string) *Tab {
	t.tb.Helper()
	t.look.Scheme = scheme
	must[chromedp.Void](t)(chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	}))
	return t
}

// lowContrast lists the visible texts that miss WCAG AA against the nearest opaque background.
const lowContrast = `(() => {
	const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
	const light = (colour) => channels(colour).slice(0, 3).map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
		.reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = (e) => channels(getComputedStyle(e).backgroundColor)[3] === undefined ? getComputedStyle(e).backgroundColor : behind(e.parentElement);
	return [...document.body.querySelectorAll("*")].filter((e) => {
		if (!e.checkVisibility() || ![...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim())) return false;
		const [a, b] = [light(getComputedStyle(e).color), light(behind(e))];
		return Math.max(a, b) / Math.min(a, b) < 4.5;
	}).map((e) => e.textContent.trim().slice(0, 40));
})()`

// dialogSticksOut holds if an open dialog, or anything in it, lies outside the window's width.
const dialogSticksOut = `[...document.querySelectorAll(":popover-open")].some((e) =>
	e.getBoundingClientRect().left < 0 || e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth)`

// IsLegible fails the test if the page, as it is now, is wider than its window or has faint text in either scheme.
// With FLIGHTROOM_TEST_SCREENSHOTS naming a folder, it also saves pictures there.
func (t *Tab) IsLegible(name string) *Tab {
	t.tb.Helper()
	own := t.look.Scheme
	other := map[string]string{"light": "dark", "dark": "light"}[own]
	t.inScheme(other).checkLegible(name)
	t.inScheme(own).checkLegible(name)
	return t
}

func (t *Tab) checkLegible(name string) {
	t.tb.Helper()
	if over := Eval[int64](t, "document.documentElement.scrollWidth") - t.look.Width; over > 0 {
		t.tb.Errorf("%s is %d px too wide in %s", name, over, t.look)
	}
	if Eval[bool](t, dialogSticksOut) {
		t.tb.Errorf("the dialog of %s is too wide in %s", name, t.look)
	}
	if faint := Eval[[]string](t, lowContrast); len(faint) > 0 {
		t.tb.Errorf("%s has too little contrast in %s: %q", name, t.look, faint)
	}
	folder := os.Getenv("FLIGHTROOM_TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	picture := run(t, chromedp.FullScreenshot(100))
	if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s.%s.png", name, t.look)), picture, 0o600); err != nil {
		t.tb.Fatal(err)
	}
}
