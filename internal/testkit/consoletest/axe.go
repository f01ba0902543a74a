package consoletest

import (
	"os"
	"testing"

	"flightroom/internal/testkit/realpart"
)

// Axe is the source of axe-core, which checks a page's accessibility.
type Axe string

// FindAxe reads the file that FLIGHTROOM_TEST_AXE names. The test is skipped without one.
func FindAxe(tb testing.TB) Axe {
	tb.Helper()
	source, err := os.ReadFile(os.Getenv("FLIGHTROOM_TEST_AXE"))
	if err != nil {
		realpart.Missing(tb, "FLIGHTROOM_TEST_AXE does not name axe-core's axe.min.js")
	}
	return Axe(source)
}

// Violations returns what axe-core rates as serious or critical in the tab's page.
func (a Axe) Violations(t *Tab) []string {
	t.tb.Helper()
	if !Eval[bool](t, `"axe" in window`) {
		Eval[bool](t, string(a)+"\n;true")
	}
	Eval[bool](t, `window.violations = null, axe.run({resultTypes: ["violations"], preload: false}).then(
		(results) => results.violations.filter((v) => ["serious", "critical"].includes(v.impact))
			.map((v) => v.id + ": " + v.nodes.slice(0, 3).map((node) => node.html.slice(0, 160)).join(" | ")),
		(error) => [String(error)],
	).then((found) => window.violations = found), true`)
	return Eval[[]string](t.Until("window.violations"), "window.violations")
}
