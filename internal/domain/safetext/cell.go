package safetext

import "strings"

// Cell keeps a spreadsheet from running text as a formula.
func Cell(text string) string {
	text = Visible(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
