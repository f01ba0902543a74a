package models

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/outbound"
)

const (
	openAIURL    = "https://api.openai.com/v1"
	anthropicURL = "https://api.anthropic.com"
)

var (
	// What documentation and consoles show after the base.
	callPath     = regexp.MustCompile(`(?i)(?:/(?:chat/completions|responses|messages|models)|/)+$`)
	versionPath  = regexp.MustCompile(`(?i)(?:/+v1)+$`)
	azureAPIPath = regexp.MustCompile(`(?i)/(?:openai|api/projects)(?:/.*)?$`)
	// The resource that a page of the Azure portal or of AI Foundry is about.
	azureResource = regexp.MustCompile(`(?i)Microsoft\.CognitiveServices(?:/|%2F)accounts(?:/|%2F)([a-z0-9-]+)`)
)

// CleanBaseURL returns the base URL that someone meant by what they pasted, or
// a fault.Invalid. Cleaning the result again changes nothing. No error repeats
// the address, which may hold a key.
func CleanBaseURL(provider org.AIProvider, pasted string) (string, error) {
	pasted = trim(pasted)
	switch {
	case provider != org.OpenAI && provider != org.AzureOpenAI && provider != org.Anthropic && provider != org.OpenAICompatible:
		return "", fault.New(fault.Invalid, "The provider must be openai, azure_openai, anthropic or openai_compatible.")
	case pasted == "" && provider == org.OpenAI:
		return openAIURL, nil
	case pasted == "" && provider == org.Anthropic:
		return anthropicURL, nil
	case pasted == "":
		return "", fault.New(fault.Invalid, "This provider needs a base URL: the address of its API.")
	}
	address, err := parse(pasted)
	if err != nil {
		return "", err
	}

	origin := outbound.Origin(address)
	path := callPath.ReplaceAllString(address.EscapedPath(), "")
	switch host := strings.ToLower(address.Hostname()); {
	case host == "portal.azure.com" || host == "ai.azure.com" || host == "oai.azure.com":
		resource := azureResource.FindStringSubmatch(pasted)
		if resource == nil || provider != org.AzureOpenAI {
			return "", fault.New(fault.Invalid, "That is a page of the Azure portal. Choose Azure OpenAI and paste the endpoint shown under Keys and Endpoint.")
		}
		return "https://" + strings.ToLower(resource[1]) + ".openai.azure.com/openai/v1", nil
	case provider == org.AzureOpenAI:
		path = versionPath.ReplaceAllString(azureAPIPath.ReplaceAllString(path, ""), "") + "/openai/v1"
	case provider == org.Anthropic:
		path = versionPath.ReplaceAllString(path, "")
	case path == "":
		path = usualPath(address)
	}
	return origin + path, nil
}

func parse(pasted string) (*url.URL, error) {
	if len(pasted) > limits.AddressBytes {
		return nil, fault.New(fault.Invalid, "The base URL is longer than %d bytes.", limits.AddressBytes)
	}
	hasScheme := strings.Contains(pasted, "://")
	if !hasScheme {
		pasted = "https://" + pasted
	}
	address, err := url.Parse(pasted)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fault.New(fault.Invalid, "The base URL must be a web address, such as %s.", openAIURL)
	}
	if address.User != nil {
		return nil, fault.New(fault.Invalid, "The base URL may not hold a user name or password. Put the key in its own field.")
	}
	if !hasScheme && outbound.IsLoopback(address) {
		address.Scheme = "http"
	}
	return address, nil
}

// usualPath returns where a known service keeps its API, for an address given without a path.
func usualPath(address *url.URL) string {
	for _, preset := range Presets() {
		known, err := url.Parse(preset.BaseURL)
		if err != nil {
			continue
		}
		isOllama := preset.ID == "ollama" && address.Port() == known.Port()
		if isOllama || !outbound.IsLoopback(known) && strings.EqualFold(address.Host, known.Host) {
			return known.Path
		}
	}
	return ""
}

// trim drops the spaces and invisible characters that come along when text is copied.
func trim(pasted string) string {
	return strings.TrimFunc(pasted, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
