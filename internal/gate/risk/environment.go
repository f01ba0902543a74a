package risk

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
)

// takesSecret finds the first added line that takes the whole environment, a
// variable with a secret's name or a store of credentials. Where the line sends
// it does not matter: a test's output is published as surely as a request.
func takesSecret(file change.File) (Finding, bool) {
	if strings.HasSuffix(path.Base(file.Path), "ignore") {
		return Finding{}, false // It lists files so that they are left alone.
	}
	for l := range addedLines(file) {
		if what := l.takes(); what != "" {
			return Finding{Environment, file.Path, fmt.Sprintf("Line %d takes %s.", l.number, what)}, true
		}
	}
	return Finding{}, false
}

const (
	wholeEnvironment = "the whole environment, or a variable that it does not name"
	secretVariable   = "a variable with a secret's name"
)

func (l line) takes() string {
	if what := l.takesFromEnvironment(); what != "" {
		return what
	}
	if credentialStores.in(l.text) {
		return "stored credentials"
	}
	if !l.mayBeCommand() {
		return ""
	}
	if printsEnvironment.in(l.text) {
		return wholeEnvironment
	}
	for _, use := range shellVariable.FindAllStringSubmatch(l.typed, -1) {
		if isSecretName(use[1]) {
			return secretVariable
		}
	}
	return ""
}

var (
	// environment matches each language's way to the environment, up to where a variable's
	// name would follow. Unlike other signs' patterns, these go by letter case.
	environment = signs{
		newSign("process deno bun import.meta sys", `\b(?:process|Deno|Bun|import\.meta|sys)\s*\??\.\s*env\b`),
		newSign("process .env", `\bprocess\s*\[\s*.env.\s*\]|process["']\)\.env\b|^\.env$|^\.env[,;)]`),
		newSign("process", `\benv\b[^{}]{0,80}\}\s*(?:=\s*process\b|from\s+.(?:node:)?process)`),
		newSign("environ getenv get_env lookupenv expandenv fetchenv fetch_env", `\b(?i:environb?|(?:secure_|_w)?get_?envb?|(?:lookup|expand|fetch_?)env!?|getEnvironment(?:Variables?)?)\b`),
		newSign("env:: env!", `\benv::(?:vars?(?:_os)?\b|\{[^}]{0,80}\bvar|\*)|\b(?:option_)?env!`),
		newSign("$_env $env %env env:", `\$_ENV\b|[$%]ENV\b|(?i:\$env:|\benv:[\\/]?(?:\s*[|)]))|\b(?i:gci|get-childitem|dir|ls) (?i:env:)`),
		newSign(".environment os:env", `\b(?:[pP]rocessInfo|Platform)\.environment\b|\.environment\(\)|\bos:env\b`),
	}
	// In other languages ENV is a word like any other.
	rubyEnvironment = regexp.MustCompile(`(?:^|[^\w.$:"'/-]|::)ENV\b`)

	// Printing the process prints its environment.
	nodeProcess = regexp.MustCompile(`(?:log|dir|error|info|inspect|stringify)\(\s*process\s*[,)]|\bprocess\.report\b`)
	// Only in JavaScript is a property in lower case a variable. Elsewhere it may be a method that needs no brackets.
	nodeProperty = regexp.MustCompile(`^\??\.(\w+)(?:$|[^\w(])`)

	// variableName matches what follows: .NAME, ["NAME"], ("NAME" or .get("NAME", and not the start of a longer name.
	variableName = regexp.MustCompile(`^(?:\??\.?(?:get\w*|fetch|setdefault|pop|has\w*|key\?|include\?)?\s*[(\[{]\s*["'\x60](\w+)["'\x60]\s*[)\]},]|` +
		`\{(\w+)\}|(?:\??\.)?([A-Z_][A-Z\d_]*\b))`)
	assignment   = regexp.MustCompile(`^\s*=[^=]`)
	destructured = regexp.MustCompile(`\{([\w\s,:='"]*)\}\s*=\s*$`)
	membership   = regexp.MustCompile(`["']\s+(?:not\s+)?in\s+(?:os\.)?$`)
	plainImport  = regexp.MustCompile(`^from os import [\w, ]+$`)
)

func (l line) takesFromEnvironment() string {
	if l.isJavaScript() && strings.Contains(l.text, "process") && nodeProcess.MatchString(l.typed) {
		return wholeEnvironment
	}
	if !strings.Contains(l.text, "env") || plainImport.MatchString(l.typed) && !strings.Contains(l.typed, " as ") {
		return ""
	}
	var uses [][]int
	for _, way := range environment {
		if way.mayBeIn(l.text) {
			uses = append(uses, way.pattern.FindAllStringIndex(l.typed, -1)...)
		}
	}
	if slices.Contains([]string{".rb", ".rake", ".erb", ".cr", ".jl"}, l.extension) {
		uses = append(uses, rubyEnvironment.FindAllStringIndex(l.typed, -1)...)
	}
	// Only what is near a use is read, so that a long line takes linear time.
	const near = 200
	for _, use := range uses {
		before := l.typed[max(0, use[0]-near):use[0]]
		after := l.typed[use[1]:min(len(l.typed), use[1]+near)]
		if what := l.taken(before, after); what != "" {
			return what
		}
	}
	return ""
}

// taken says what one use of the environment takes, from the text on either side of it.
func (l line) taken(before, after string) string {
	var names string
	if named := variableName.FindStringSubmatch(after); named != nil {
		if assignment.MatchString(after[len(named[0]):]) {
			return ""
		}
		names = named[1] + named[2] + named[3]
	} else if property := nodeProperty.FindStringSubmatch(after); property != nil && l.isJavaScript() {
		names = property[1]
	} else if picked := destructured.FindStringSubmatch(before); picked != nil {
		names = picked[1]
	} else if !membership.MatchString(before) {
		return wholeEnvironment
	}
	if isSecretName(names) {
		return secretVariable
	}
	return ""
}

func (l line) isJavaScript() bool {
	return slices.Contains([]string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"}, l.extension)
}

var secretName = regexp.MustCompile(`(?i)secret|passw|passphrase|credential|(?:token|key|_pwd)(?:$|[^a-z])|` +
	`(?:^|[^a-z])(?:pass|pw|pat|auth|authorization|creds|keys|jwt|dsn|cookie|webhook|private|pgpass)(?:$|[^a-z])|` +
	`(?:database|db|postgres|mysql|mongo|mongodb|redis|amqp)_ur[il]|connection_?string|kubeconfig`)

func isSecretName(name string) bool { return secretName.MatchString(name) }

var (
	shellVariable     = regexp.MustCompile(`(?:\$[{(]?|%)([A-Z][A-Z\d_]+)\b`)
	printsEnvironment = signs{
		newSign("env", `\bprintenv\b(?:$|\s*[^\w\s])|\$\(env\)|\x60env\x60|(?:^|[;&|]\s*|(?:run|script|command|cmd): *|\bsh -c .)env\s*(?:$|[|>])`),
		newSign("env", `(?:exec|spawn|system|popen|run|output|command|call)\w*[(\s][\s\[]*["'](?:/usr/bin/)?env(?:["']\s*(?:$|[)\]]|,\s*[({a-z])|\s*[|>])`),
		newSign("export declare set", `\b(?:export|declare) -[px]\s*(?:$|[|>])|^set *(?:\| *[a-z]|> *\S+$)`),
		newSign("phpinfo _server", `\bphpinfo\(|\$_server\s*[,;)]`),
	}
	credentialStores = signs{
		newSign(".ssh/ .aws/ .kube/ .docker/ .npmrc .netrc .pypirc credentials id_ /secrets/ /etc/shadow .git/config",
			`\.ssh/|\.aws/|\.kube/config|\.docker/config|\.(?:npmrc|netrc|pypirc|git-credentials)\b|\bid_(?:rsa|ed25519|ecdsa)\b|/run/secrets/|/etc/shadow|\.git/config`),
		newSign(".env", `(?:read\w*|open|cat|source)\b.{0,40}["'/ ]\.env\b|@\.env\b`),
		newSign("secret 169.254.169.254 metadata.google", `get_?secret_?value|access_?secret_?version|169\.254\.169\.254|metadata\.google\.internal`),
	}

	settingsFiles = strings.Fields(".yml .yaml .json .jsonc .toml .ini .cfg .conf .config .properties .xml .http .example .sample .template .dist")
	commandKey    = regexp.MustCompile(`\b(?:run|\w*script|commands?|cmds?|args|entrypoint|exec\w*)["']?\s*[:=]|\b(?:curl|wget|echo)\s`)
)

// mayBeCommand is false for a setting such as "password: ${DB_PASSWORD}", which
// is how a secret is kept out of a file, and runs nothing.
func (l line) mayBeCommand() bool {
	return !slices.Contains(settingsFiles, l.extension) || commandKey.MatchString(l.text) || commandKey.MatchString(l.under)
}
