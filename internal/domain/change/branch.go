package change

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

const slugLength = 40

var (
	accents   = regexp.MustCompile(`\p{Mn}+`)
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
)

// BranchName returns ai/<slug>-<timestamp>. The timestamp is UTC to the second,
// followed by six random digits so that equal requests get different branches.
func BranchName(title string, now time.Time) string {
	slug := accents.ReplaceAllString(norm.NFKD.String(title), "")
	slug = strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(slug), "-"), "-")
	if len(slug) > slugLength {
		slug = slug[:slugLength+1]
		if end := strings.LastIndexByte(slug, '-'); end > 0 {
			slug = slug[:end]
		}
	}
	return fmt.Sprintf("ai/%s-%s%06d", cmp.Or(slug, "change"), now.UTC().Format("20060102150405"), rand.IntN(1e6)) //nolint:gosec // Not a secret.
}
