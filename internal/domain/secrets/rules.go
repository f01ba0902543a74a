package secrets

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// rule is one kind of secret.
type rule struct {
	id       string
	pattern  *regexp.Regexp
	keywords []string
	// group is the part of a match that is the secret: a number, or firstGroup.
	group   int
	entropy float64
	allowed []allowance
	// anywhere says that a keyword need not be near the secret, only in the same text.
	anywhere bool
	// byName says that the rule goes by a vendor's name beside the value.
	byName bool
}

const firstGroup = -1

// allowance excuses a secret that is a known example or a placeholder.
type allowance struct {
	pattern *regexp.Regexp
	// onMatch applies the pattern to the whole match rather than the secret.
	onMatch bool
}

// Where gitleaks' rules need adapting, because they are made to report a line
// in a named file, and ours must cover a secret in any text.
var (
	leftOut = []string{
		"pkcs12-file", // Goes by file name alone.
		// The rest have better counterparts in this package.
		"generic-api-key", "hashicorp-tf-password", "curl-auth-header", "curl-auth-user", "nuget-config-password",
		kubernetesRule, privateKeyRule,
	}
	// Their first group is only a piece of the secret.
	wholeMatch = []string{"jwt-base64", "microsoft-teams-webhook"}
	// Their patterns match text that holds none of their keywords.
	keywordAnywhere = []string{"airtable-personnal-access-token", "facebook-access-token", "sourcegraph-access-token"}
	// Every match holds these too, and ordinary source holds them less often.
	rarerKeywords = map[string][]string{"jwt": {".ey"}}
	// Ordinary names, hashes and base64 data look like these, so only gitleaks' own endings count.
	easilyMistaken = []string{"vault-service-token", "sourcegraph-access-token", "square-access-token"}
)

const (
	// namePrefix is optional, so it changes no secret, but it slows a search tenfold.
	namePrefix = `[\w.-]{0,50}?`
	// A token that is known by its form ends at any character that tokens do not go on with.
	codeEnding = `(?:[\x60'"\s;]|\\[nr]|$)`
	anyEnding  = `(?:[^\w-]|$)`
	// inWords is what docs show in place of a key, or a variable such as sk_test_predictions.
	inWords = `^(?:[A-Z]+(?:_[A-Z]+)+|[a-z]{1,15}(?:_[a-z]{1,15})+|(?i:your|my)(?:[_-][A-Za-z]+)+)$`
)

type gitleaksAllowlist struct {
	Regexes     []string
	RegexTarget string
}

type gitleaksRule struct {
	ID, Regex   string
	Keywords    []string
	SecretGroup int
	Entropy     float64
	Allowlists  []gitleaksAllowlist
}

// loadRules panics if the rules compiled into the program are unusable.
func loadRules() []*rule {
	var file struct {
		Allowlist gitleaksAllowlist
		Rules     []gitleaksRule
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &file); err != nil {
		panic("secrets: read gitleaks' rules: " + err.Error())
	}
	// The anchored ones describe placeholders such as ${TOKEN}. The other would
	// excuse any key that happens to spell "false".
	file.Allowlist.Regexes = slices.DeleteFunc(file.Allowlist.Regexes, func(s string) bool { return s[0] != '^' })
	file.Allowlist.Regexes = append(file.Allowlist.Regexes, inWords)
	placeholders := file.Allowlist.compile()

	var rules []*rule
	for _, source := range file.Rules {
		if !slices.Contains(leftOut, source.ID) {
			rules = append(rules, source.compile(placeholders))
		}
	}
	return rules
}

func (list gitleaksAllowlist) compile() []allowance {
	var allowed []allowance
	for _, source := range list.Regexes {
		allowed = append(allowed, allowance{regexp.MustCompile(source), list.RegexTarget == "match"})
	}
	return allowed
}

func (source gitleaksRule) compile(placeholders []allowance) *rule {
	pattern := strings.ReplaceAll(source.Regex, namePrefix, "")
	byName := pattern != source.Regex
	if !byName && !slices.Contains(easilyMistaken, source.ID) {
		pattern = strings.ReplaceAll(pattern, codeEnding, anyEnding)
	}
	r := &rule{
		id:       source.ID,
		pattern:  regexp.MustCompile(pattern),
		keywords: source.Keywords,
		group:    firstGroup,
		entropy:  source.Entropy,
		allowed:  slices.Clone(placeholders),
		anywhere: slices.Contains(keywordAnywhere, source.ID),
		byName:   byName,
	}
	if keywords, ok := rarerKeywords[r.id]; ok {
		r.keywords = keywords
	}
	if source.SecretGroup > 0 || slices.Contains(wholeMatch, r.id) {
		r.group = source.SecretGroup
	}
	for _, list := range source.Allowlists {
		r.allowed = append(r.allowed, list.compile()...)
	}
	return r
}

// find appends the rule's secrets in one stretch of text.
func (r *rule) find(spans []Span, text []byte, in stretch) []Span {
	part := text[in.start:in.end]
	for _, groups := range r.pattern.FindAllSubmatchIndex(part, -1) {
		start, end := r.secretOf(groups)
		secret := bytes.TrimRight(part[start:end], "\r\n")
		if entropy(secret) > r.entropy && !r.allows(secret, part[groups[0]:groups[1]]) {
			spans = append(spans, Span{Start: in.start + start, End: in.start + start + len(secret), Rule: r.id, ByPlace: r.byName})
		}
	}
	return spans
}

func (r *rule) secretOf(groups []int) (start, end int) {
	if r.group != firstGroup {
		return groups[2*r.group], groups[2*r.group+1]
	}
	return firstFilled(groups)
}

// firstFilled returns the first group of a match that is not empty, or else the whole match.
func firstFilled(groups []int) (start, end int) {
	for i := 2; i < len(groups); i += 2 {
		if groups[i] < groups[i+1] {
			return groups[i], groups[i+1]
		}
	}
	return groups[0], groups[1]
}

func (r *rule) allows(secret, match []byte) bool {
	return slices.ContainsFunc(r.allowed, func(a allowance) bool {
		if a.onMatch {
			return a.pattern.Match(match)
		}
		return a.pattern.Match(secret)
	})
}

// entropy is Shannon's, in bits per byte.
func entropy(secret []byte) float64 {
	var counts [256]int
	for _, b := range secret {
		counts[b]++
	}
	bits := 0.0
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(secret))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
