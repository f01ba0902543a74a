package models_test

import (
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/llm"
	"flightroom/internal/llm/models"
)

func TestCleanBaseURL(t *testing.T) {
	const azure = "https://team.openai.azure.com/openai/v1"
	for _, test := range []struct {
		provider     org.AIProvider
		pasted, want string
	}{
		{org.OpenAI, " ", "https://api.openai.com/v1"},
		{org.OpenAI, "api.openai.com", "https://api.openai.com/v1"},
		{org.OpenAI, "\uFEFF HTTPS://API.OpenAI.com:443/v1/responses/\r\n", "https://api.openai.com/v1"},
		{org.Anthropic, "", "https://api.anthropic.com"},
		{org.Anthropic, "https://api.anthropic.com/v1/messages", "https://api.anthropic.com"},
		{org.Anthropic, "https://gateway.test/anthropic/v1/", "https://gateway.test/anthropic"},
		{org.AzureOpenAI, "https://team.openai.azure.com/", azure},
		{org.AzureOpenAI, "https://team.openai.azure.com/openai/deployments/gpt/chat/completions?api-version=2025-01-01", azure},
		{org.AzureOpenAI, "https://portal.azure.com/#@x/resource/subscriptions/1/providers/Microsoft.CognitiveServices/accounts/Team/overview", azure},
		{org.AzureOpenAI, "https://team.services.ai.azure.com/api/projects/p", "https://team.services.ai.azure.com/openai/v1"},
		{org.OpenAICompatible, "localhost:11434", "http://localhost:11434/v1"},
		{org.OpenAICompatible, "https://openrouter.ai/", "https://openrouter.ai/api/v1"},
		{org.OpenAICompatible, "http://vllm.test:8000/v1/chat/completions?key=k#top", "http://vllm.test:8000/v1"},
		{org.OpenAICompatible, "https://gateway.test/chat/completions", "https://gateway.test"},
	} {
		for _, pasted := range []string{test.pasted, test.want} {
			if got, err := models.CleanBaseURL(test.provider, pasted); got != test.want || err != nil {
				t.Errorf("%q became %q, %v; want %q", pasted, got, err, test.want)
			}
		}
	}
}

func TestABadEndpointIsRefusedWithoutRepeatingIt(t *testing.T) {
	for _, endpoint := range []llm.Endpoint{
		{Provider: "other", BaseURL: "https://model.test", Model: "m"},
		{Provider: org.OpenAICompatible, Model: "m"},
		{Provider: org.OpenAI, BaseURL: "https://me:hunter2@model.test", Model: "m"},
		{Provider: org.OpenAI, BaseURL: "hunter2@model.test", Model: "m"},
		{Provider: org.OpenAI, BaseURL: "ftp://model.test/hunter2", Model: "m"},
		{Provider: org.OpenAI, BaseURL: "https://model .test/hunter2", Model: "m"},
		{Provider: org.OpenAI, BaseURL: "https://model.test/" + strings.Repeat("hunter2", 300), Model: "m"},
		{Provider: org.AzureOpenAI, BaseURL: "https://portal.azure.com/#home", Model: "m"},
		{Provider: org.OpenAI, Key: "hunter2\nhunter2", Model: "m"},
		{Provider: org.OpenAI, Model: " "},
	} {
		if _, err := models.Open(endpoint, &http.Client{}); !fault.Is(err, fault.Invalid) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", endpoint, err)
		}
	}
}

func TestPresetsAreClean(t *testing.T) {
	for _, preset := range models.Presets() {
		equal(t, preset.NeedsContextSize, preset.ID == "ollama")
		if got, _ := models.CleanBaseURL(preset.Provider, preset.BaseURL); got != preset.BaseURL {
			t.Errorf("%s: %q became %q", preset.ID, preset.BaseURL, got)
		}
	}
}
