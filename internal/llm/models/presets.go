package models

import "flightroom/internal/domain/org"

// Preset fills in the form for a well-known service.
type Preset struct {
	ID, Label string
	Provider  org.AIProvider
	// BaseURL is empty where every customer has their own.
	BaseURL string
	// Hint is a sentence or two for the person who sets it up.
	Hint     string
	NeedsKey bool
	// NeedsContextSize says that the server cuts a long conversation without saying so.
	NeedsContextSize bool
}

// Presets returns the services in the order in which to offer them.
func Presets() []Preset {
	return []Preset{
		{
			ID: "openai", Label: "OpenAI", Provider: org.OpenAI, BaseURL: openAIURL, NeedsKey: true,
			Hint: "Uses the Responses API and asks OpenAI not to store the conversation.",
		},
		{
			ID: "azure_openai", Label: "Azure OpenAI", Provider: org.AzureOpenAI, NeedsKey: true,
			Hint: "Paste the resource's endpoint, such as https://NAME.openai.azure.com. The model is the name of your deployment.",
		},
		{
			ID: "anthropic", Label: "Anthropic", Provider: org.Anthropic, BaseURL: anthropicURL, NeedsKey: true,
			Hint: "Uses the Messages API, with prompt caching.",
		},
		{
			ID: "gemini", Label: "Gemini", Provider: org.OpenAICompatible, BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", NeedsKey: true,
			Hint: "Takes a key from Google AI Studio.",
		},
		{
			ID: "mistral", Label: "Mistral", Provider: org.OpenAICompatible, BaseURL: "https://api.mistral.ai/v1", NeedsKey: true,
			Hint: "Choose a model that has function calling.",
		},
		{
			ID: "deepseek", Label: "DeepSeek", Provider: org.OpenAICompatible, BaseURL: "https://api.deepseek.com/v1", NeedsKey: true,
			Hint: "Works with thinking on or off.",
		},
		{
			ID: "openrouter", Label: "OpenRouter", Provider: org.OpenAICompatible, BaseURL: "https://openrouter.ai/api/v1", NeedsKey: true,
			Hint: "Name the model as MAKER/MODEL, and choose one that takes tools.",
		},
		{
			ID: "ollama", Label: "Ollama", Provider: org.OpenAICompatible, BaseURL: "http://localhost:11434/v1", NeedsContextSize: true,
			Hint: "Ollama silently drops what does not fit. Start it with OLLAMA_CONTEXT_LENGTH at 32768 or more, and give the same number as the context size.",
		},
		{
			ID: "vllm", Label: "vLLM", Provider: org.OpenAICompatible, BaseURL: "http://localhost:8000/v1",
			Hint: "Start vLLM with --enable-auto-tool-choice and the --tool-call-parser for your model.",
		},
		{
			ID: "llamacpp", Label: "llama.cpp", Provider: org.OpenAICompatible, BaseURL: "http://localhost:8081/v1",
			Hint: "Start llama-server with --jinja --port 8081, since its usual port is also Flightroom's.",
		},
	}
}
