// Package pathguard knows which paths the agent may touch whatever the policy:
// how a path must be spelled, where its links lead, and which names are guarded.
package pathguard

import (
	"path"
	"slices"
	"strings"
)

// Guard is a row of the table of guarded paths.
type Guard int

// The guards, loosest first.
const (
	Open Guard = iota
	// AsksFirst needs a person's yes, or a team's rule, before an edit.
	AsksFirst
	// ReadOnly is never written, moved or deleted.
	ReadOnly
	// Sealed is never read either.
	Sealed
)

// Verdict is a path's guard, and what the path is, as in "a lockfile".
type Verdict struct {
	Guard Guard
	What  string
}

// A pattern is one or two folded names. It matches them at any depth, along
// with everything below, so that a folder of that name is covered too.
type row struct {
	Verdict
	patterns []string
}

const lockfile = "a lockfile"

var table = []row{
	{Verdict{Sealed, "a credential file"}, []string{
		// Settings for an environment.
		".env*", "*.env", ".dev.vars", ".secrets", ".streamlit/secrets.toml",
		// Keys and key stores.
		"id_rsa*", "id_ed25519*", "id_ecdsa*", "id_dsa*", "ssh_host_*_key", "*.pem", "*.key", "*.p8", "*.pk8", "*.p12", "*.pfx", "*.pkcs12",
		"*.ppk", "*.jwk", "*.keystore", "*.jks", "*.jceks", "*.bks", "*.keytab", "*.kdbx", "*.keychain", "*.keychain-db", "*.ovpn", ".gnupg", "secring.gpg",
		// Sign-ins to registries and hosts.
		".npmrc", ".pypirc", ".netrc", "_netrc", ".authinfo", ".git-credentials", "git/credentials", "gh/hosts.yml", ".cargo/credentials*",
		".gem/credentials", ".composer/auth.json", ".docker/config.json", ".dockercfg", ".dockerconfigjson", "containers/auth.json",
		"settings-security.xml", ".credentials", ".smbcredentials",
		// Clouds and clusters.
		".aws/credentials", ".aws/sso", ".s3cfg", ".boto", ".passwd-s3fs", "rclone.conf", ".azure/accesstokens.json", ".azure/msal_token_cache*",
		"*.publishsettings", "application_default_credentials.json", "gcloud/credentials.db", "gcloud/access_tokens.db", "client_secret*.json",
		".kube/config", "kubeconfig", "kubeconfig.yaml", "kubeconfig.yml", "*.kubeconfig", "*.tfstate", "*.tfstate.backup", ".terraformrc", "credentials.tfrc.json",
		".vault-token", ".vault_pass*", ".vault-pass*",
		// Passwords of databases and servers.
		".pgpass", "pgpass.conf", ".my.cnf", ".mylogin.cnf", "htpasswd", "*.htpasswd", ".htdigest", "etc/shadow",
	}},
	{Verdict{ReadOnly, "CI configuration"}, []string{
		".github/workflows", ".github/actions", ".gitlab-ci.yml", ".gitlab-ci.yaml", ".gitlab", "azure-pipelines*.yml",
		"azure-pipelines*.yaml", ".azure-pipelines", ".circleci", "bitbucket-pipelines.yml", "bitbucket-pipelines.yaml",
		"jenkinsfile*", ".husky", ".gitea/workflows", ".forgejo/workflows", ".woodpecker*", ".drone.yml", ".drone.yaml",
		".travis.yml", ".travis.yaml", ".buildkite",
	}},
	{Verdict{ReadOnly, lockfile}, []string{
		"pnpm-lock.yaml", "package-lock.json", "yarn.lock", "npm-shrinkwrap.json", "bun.lock", "bun.lockb",
	}},
	{Verdict{ReadOnly, "package registry configuration"}, []string{".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs"}},
	{Verdict{AsksFirst, "a file of instructions for AI tools"}, []string{
		"agents.md", "claude.md", "gemini.md", ".cursorrules", ".windsurfrules", ".github/copilot-instructions.md", ".mcp.json",
		".claude", ".codex", ".gemini", ".cursor/rules", ".github/instructions", ".letthemchat", ".flightroom",
	}},
	{Verdict{AsksFirst, "the list of who must review"}, []string{"codeowners"}},
	{Verdict{AsksFirst, "the list of submodules"}, []string{".gitmodules"}},
	{Verdict{AsksFirst, lockfile}, []string{"go.sum", "cargo.lock", "poetry.lock", "uv.lock", "gemfile.lock", "composer.lock"}},
}

// pattern is one pattern of the table, taken apart.
type pattern struct {
	Verdict
	first, second string
}

// Every file of a clone is checked, so patterns are found by their first name where that has no wildcard.
var byFirstName, withWildcard = func() (map[string][]pattern, []pattern) {
	exact := map[string][]pattern{}
	var wild []pattern
	for _, row := range table {
		for _, text := range row.patterns {
			first, second, _ := strings.Cut(text, "/")
			p := pattern{row.Verdict, first, second}
			if strings.Contains(first, "*") {
				wild = append(wild, p)
			} else {
				exact[first] = append(exact[first], p)
			}
		}
	}
	return exact, wild
}()

// Check returns the strictest guard on a clean path, by its name alone.
func Check(name string) Verdict {
	var strictest Verdict
	names := foldedNames(name)
	for i, name := range names {
		for _, p := range byFirstName[name] {
			if p.Guard > strictest.Guard && (p.second == "" || i+1 < len(names) && matchName(p.second, names[i+1])) {
				strictest = p.Verdict
			}
		}
		for _, p := range withWildcard {
			if p.Guard > strictest.Guard && matchName(p.first, name) {
				strictest = p.Verdict
			}
		}
	}
	return strictest
}

// IsSealed reports whether a path is a credential file, by its name alone.
func IsSealed(name string) bool { return Check(name).Guard == Sealed }

// MaySeal reports whether a credential file can have this name, or lie in a folder that has.
func MaySeal(name string) bool {
	name = asOpened(name)
	seals := func(p pattern) bool { return p.Guard == Sealed && matchName(p.first, name) }
	return slices.ContainsFunc(byFirstName[name], seals) || slices.ContainsFunc(withWildcard, seals)
}

// IsLockfile reports whether a path is a lockfile of any ecosystem, by its name alone.
func IsLockfile(name string) bool {
	return Check(path.Base(name)).What == lockfile && Check(Parent(name)).Guard == Open
}

// IsTemplate reports whether a path is one of the few credential files that an organization may open.
func IsTemplate(name string) bool {
	templates := []string{".env.example", ".env.sample", ".env.template", ".env.dist"}
	return slices.Contains(templates, strings.ToLower(path.Base(name))) && Check(Parent(name)).Guard == Open
}

// NeverOpens reports whether a path is read under no policy.
func NeverOpens(name string) bool { return IsSealed(name) && !IsTemplate(name) }

func matchName(pattern, name string) bool {
	if name == "" || pattern[0] != '*' && pattern[0] != name[0] {
		return false
	}
	if last := pattern[len(pattern)-1]; last != '*' && last != name[len(name)-1] {
		return false
	}
	prefix, suffix, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	return strings.HasPrefix(name, prefix) && strings.HasSuffix(name[len(prefix):], suffix)
}

func foldedNames(name string) []string {
	names := strings.Split(name, "/")
	for i := range names {
		names[i] = asOpened(names[i])
	}
	return names
}

// Parent returns the folder that holds a clean path; the root is "".
func Parent(name string) string {
	folder, _ := path.Split(name)
	return strings.TrimSuffix(folder, "/")
}

// Shelters reports whether a folder at this path could hold guarded paths
// although its own name is not guarded, as .github does.
func Shelters(name string) bool {
	return slices.ContainsFunc(byFirstName[asOpened(path.Base(name))], func(p pattern) bool { return p.second != "" })
}
