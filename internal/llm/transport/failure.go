package transport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/llm"
	"flightroom/internal/outbound"
)

// Failure is an attempt that gave no usable reply.
type Failure struct {
	Class llm.Class
	// Status is the HTTP status, or the one that an error inside a 200 names; 0 if there was none.
	Status int

	// text is the provider's own, and may quote the key.
	text string
	// advice is llm.Error's Advice.
	advice     string
	prospect   prospect
	retryAfter time.Duration
	usage      llm.Usage
}

func (f *Failure) Error() string { return string(f.Class) }

// Says reports whether the provider's text holds any of the lower-case phrases.
func (f *Failure) Says(phrases ...string) bool {
	text := strings.ToLower(f.text[:min(len(f.text), 4*limits.ModelDetailBytes)])
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// Find returns the groups of pattern's first match in the provider's text, or nil.
func (f *Failure) Find(pattern *regexp.Regexp) []string { return pattern.FindStringSubmatch(f.text) }

// Filtered is a reply that the provider's content filter ended, and charged for.
func Filtered(reason string, usage llm.Usage) *Failure {
	return &Failure{Class: llm.Filtered, text: "the reply was stopped: " + reason, usage: usage}
}

func unreachable(err error) *Failure {
	f := &Failure{Class: llm.Unreachable, text: err.Error(), prospect: busy}
	trouble := outbound.TroubleOf(err)
	if errors.Is(err, errSilent) {
		trouble = outbound.Silent
	}
	f.advice = trouble.Explain("The AI provider")
	switch trouble {
	case outbound.Untrusted, outbound.NotHTTPS:
		f.prospect = hopeless
	case outbound.UnknownName:
		f.prospect = faulty
	default:
	}
	return f
}

func brokenOff(err error) *Failure {
	return &Failure{
		Class: llm.Unreachable, text: "the reply broke off: " + err.Error(), prospect: spoiled,
		advice: "The AI's reply broke off before its end, so nothing of it was used. Try again, or ask an administrator to check any proxy on the way.",
	}
}

func oversized() *Failure {
	return &Failure{
		Class: llm.BadReply, text: fmt.Sprintf("the reply is over %d bytes", limits.ModelReplyBytes),
		advice: fmt.Sprintf("The AI's reply was larger than the limit of %d MiB, so nothing of it was used. Ask for a smaller change, or choose another AI.", limits.ModelReplyBytes/limits.MiB),
	}
}

// Classify reads an error reply of any provider. Words count before the status,
// since out of credit can be a 429, a bad key a 400, and no tools a 500.
func Classify(status int, header http.Header, body []byte) *Failure {
	f := &Failure{Status: status, text: string(body)}
	var parsed any
	if json.Unmarshal(body, &parsed) == nil {
		f.text = strings.Join(f.gather(nil, "", parsed), " ")
	}
	f.Class, f.prospect = f.class()
	if f.Class == llm.RateLimited && f.Says("perday", "per day", "per-day", "per_day", "daily") {
		f.prospect = hopeless // Gemini asks for a wait of seconds even then.
		f.advice = "The AI provider's daily quota is used up. Try again tomorrow, raise the quota, or choose another AI."
	}
	if f.Class == llm.Unreachable {
		f.advice = serverTrouble(f)
	}
	f.retryAfter = cmp.Or(retryAfter(header), f.retryAfter)
	if header.Get("X-Should-Retry") == "false" {
		f.prospect = hopeless
	}
	return f
}

func serverTrouble(f *Failure) string {
	status := ""
	if f.Status != http.StatusOK {
		status = fmt.Sprintf(" (HTTP %d)", f.Status)
	}
	if f.prospect == busy {
		return "The AI provider is overloaded, starting or out of its proxy's reach" + status + ". Try again in a few minutes."
	}
	return "The AI provider answered with an error of its own" + status + ". Try again; if it goes on, check the provider's status or its server's log."
}

// gather collects the strings of an error body, whose shape differs by provider.
func (f *Failure) gather(texts []string, name string, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			// These repeat the conversation, whose words must decide nothing and stay out of the log.
			if !slices.Contains([]string{"input", "instructions", "tools", "output", "choices", "failed_generation"}, name) {
				texts = f.gather(texts, name, value[name])
			}
			if name == "error" && f.Status == http.StatusOK && value["output"] != nil {
				return f.gather(nil, name, value[name]) // The rest of a failed response lists its settings.
			}
		}
	case []any:
		for _, item := range value {
			texts = f.gather(texts, name, item)
		}
	case float64:
		if name == "code" && f.Status == http.StatusOK && value >= 400 && value < 600 {
			f.Status = int(value)
		}
	case string:
		if name == "retryDelay" {
			f.retryAfter, _ = time.ParseDuration(value)
		}
		texts = append(texts, value)
	}
	return texts
}

func retryAfter(header http.Header) time.Duration {
	const aDay = 24 * 60 * 60 * 1000 // Keeps an absurd number from overflowing.
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms, aDay) * float64(time.Millisecond))
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds*1000, aDay) * float64(time.Millisecond))
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	return 0
}

// partOfKey matches the way providers quote a key: its ends, with stars between.
var partOfKey = regexp.MustCompile(`[\w-]*\*{3,}[\w-]*`)

// detail returns the provider's text, fit for the log.
func (f *Failure) detail(key string) string {
	text := f.text
	if key != "" {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	text = partOfKey.ReplaceAllString(text[:min(len(text), limits.ModelDetailBytes)], "[key]")
	if f.Status != 0 {
		text = fmt.Sprintf("HTTP %d: %s", f.Status, text)
	}
	return strings.ToValidUTF8(text, "")
}
