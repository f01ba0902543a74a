package org

// HostKind names a family of git hosts.
type HostKind string

// The kinds of host. PlainGit has no API.
const (
	GitHub      HostKind = "github"
	GitLab      HostKind = "gitlab"
	AzureDevOps HostKind = "azure_devops"
	Gitea       HostKind = "gitea"
	PlainGit    HostKind = "git"
)

// AIProvider names a kind of endpoint for models, and with it the protocol.
type AIProvider string

// The providers of models.
const (
	OpenAI           AIProvider = "openai"
	AzureOpenAI      AIProvider = "azure_openai"
	Anthropic        AIProvider = "anthropic"
	OpenAICompatible AIProvider = "openai_compatible"
)
