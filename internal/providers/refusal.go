package providers

import (
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

// Reasons that narrow fault.PushRefused and fault.HostUnreachable.
const (
	ReasonSecretScanning = "secret_scanning"
	ReasonPushRule       = "push_rule"
	ReasonBranchName     = "branch_name"
	ReasonNoAccess       = "no_access"
	ReasonUnknown        = "unknown"
	ReasonBadToken       = "bad_token"
	ReasonNotFound       = "not_found"
	ReasonMoved          = "moved"
	ReasonRateLimited    = "rate_limited"
	ReasonUnreachable    = "unreachable"
)

type refusal struct {
	signs  *regexp.Regexp
	code   fault.Code
	reason string
	// sentence follows "The host refused the push to BRANCH".
	sentence string
}

func signs(phrases ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(phrases, "|"))
}

const (
	isProtected = " because the branch is protected. Open a pull request instead."
	breaksRule  = " because it breaks a push rule. Meet the rule, for example with the connection's committer address, signing key or sign-off, and try again."
)

// refusals are tried in order, the more telling first: GitHub reports secrets,
// protection and push rules under one code, and its errors overlap.
var refusals = []refusal{
	{
		signs(`GH009`, `VS403654`, `push protection`, `secret[ -](?:scan|detect)`, `gitleaks`, `leaks? (?:found|detected)`,
			`(?:secrets?|credentials?) (?:\w+ )?(?:detected|found)`, `(?:contains?|detected|found) (?:\w+ ){0,3}secrets?\b`),
		fault.PushRefused, ReasonSecretScanning,
		" because it found a secret in the change. Ask for a follow-up that removes the secret, and replace the secret if it is real.",
	},
	{
		signs(`GH006`, `TF402455`, `(?:through|use|via|requires?|open) an? (?:pull|merge) request`, `merge queue`,
			`(?:push|create)\b.* protected (?:branch|ref)`, `protected (?:branch hook|ref\b)`, `required status check`, `direct push`),
		fault.ProtectedBranch, "", isProtected,
	},
	{
		signs(`GH013`, `GH001`, `GH007`, `VS403702`, `rule violation`, `push rule`, `follow the pattern`, `forbidden pattern`,
			`commit message`, `(?:author|committer)(?:'s)? (?:e-?mail|')`, `cannot push commits for`, `must be signed`,
			`signatures?\b`, `(?:unverified|unsigned) commit`, `sign(?:ed)?-?off`, `branch name`, `file (?:name|size)`, `protected file`),
		fault.PushRefused, ReasonPushRule, breaksRule,
	},
	{signs(`\bprotected\b`, `branch protection`), fault.ProtectedBranch, "", isProtected},
	{
		signs(`exists; cannot create`, `refname conflict`, `directory file conflict`),
		fault.PushRefused, ReasonBranchName,
		" because another branch's name is in the way: git allows no branch that has the name of one of its folders. Rename that branch and try again.",
	},
	{signs(`archived`), fault.PushRefused, ReasonNoAccess, " because the repository is archived. Bring it back on the host, or remove it from the project."},
	{
		signs(`TF401027`, `refusing to allow`, `permission`, `not allowed to (?:push|upload)`, `access denied`, `write access`,
			`not authori[sz]ed`, `read-only`, `HTTP 403`),
		fault.PushRefused, ReasonNoAccess,
		" because the connection's token may not write there. Give it write access and try again.",
	},
}

// ExplainRefusal names why a host refused a push, from the reason that it gave
// for the ref and the explanation that it sent on the side band.
func ExplainRefusal(branch, reason, explanation string) *fault.Error {
	words := hostWords(explanation + "\n" + reason)
	// A branch's name can hold any word, such as "protected".
	folder, _, _ := strings.Cut(branch, "/")
	evidence := regexp.MustCompile(`(?:refs/heads/|\b(?:ai|`+regexp.QuoteMeta(folder)+`)/)\S+`).ReplaceAllString(words, "BRANCH")
	found := refusal{code: fault.PushRefused, reason: ReasonUnknown, sentence: ". Remove the cause and try again."}
	if i := slices.IndexFunc(refusals, func(r refusal) bool { return r.signs.MatchString(evidence) }); i >= 0 {
		found = refusals[i]
	}
	said := " It gave no reason."
	if words != "" {
		said = " It said: " + OneLine(words, limits.HostReasonCharacters)
	}
	return fault.New(found.code, "The host refused the push to %s%s%s", OneLine(branch, limits.NameBytes), found.sentence, said).Because(found.reason)
}

// noise matches progress, rulers, and the invitations that hosts print on any push.
var noise = regexp.MustCompile(`(?i)^\PL*$|^[\w ]+: +\d+% \(|^(?:analyzing objects|validating commits|storing (?:packfile|index))|create a (?:new )?(?:pull|merge) request for`)

func hostWords(text string) string {
	var lines []string
	for line := range strings.Lines(Printable(text)) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "remote:"))
		if !noise.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
