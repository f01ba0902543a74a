package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// permissive rules let an ordinary commit be pushed. Any other, known or not, guards the branch.
var permissive = strings.Fields(`creation deletion non_fast_forward required_linear_history copilot_code_review
	commit_message_pattern commit_author_email_pattern committer_email_pattern branch_name_pattern tag_name_pattern
	file_path_restriction file_extension_restriction max_file_path_length max_file_size`)

type rule struct {
	Type       string     `json:"type"`
	Ruleset    int64      `json:"ruleset_id"`
	Parameters *approvals `json:"parameters"`
}

func (r rule) guards() bool { return !slices.Contains(permissive, r.Type) }

// guard is how a branch is protected.
type guard struct {
	// opaque means classic protection, or something of which we are not told what it is.
	opaque bool
	rules  []rule
}

// Protected asks about classic protection and about rulesets.
func (a *Adapter) Protected(ctx context.Context, repo adapterkit.Repo, branch string) (bool, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return false, err
	}
	found, err := s.guard(ctx, branch)
	return found.opaque || slices.ContainsFunc(found.rules, rule.guards), err
}

func (s session) guard(ctx context.Context, branch string) (guard, error) {
	var found struct {
		// Protected is also true under any ruleset, even one that only forbids deletion.
		Protected *bool
		// Protection is the classic kind.
		Protection struct{ Enabled *bool }
	}
	if _, err := s.get(ctx, "branches/"+url.PathEscape(branch), &found); err != nil {
		return guard{}, err
	}
	if found.Protected == nil {
		return guard{}, adapterkit.ErrUnreadable
	}
	classic := found.Protection.Enabled
	if *found.Protected && (classic == nil || *classic) {
		return guard{opaque: true}, nil
	}
	rules, err := s.rules(ctx, branch)
	isHidden := adapterkit.Refused(err, http.StatusForbidden, http.StatusNotFound)
	if *found.Protected && (isHidden || err == nil && len(rules) == 0) {
		return guard{opaque: true}, nil
	}
	return guard{rules: rules}, err
}

// approvals is what a ruleset or classic protection asks of a pull request.
type approvals struct {
	Count             int        `json:"required_approving_review_count"`
	CodeOwner         bool       `json:"require_code_owner_review"`
	ClassicCodeOwners bool       `json:"require_code_owner_reviews"`
	LastPush          bool       `json:"require_last_push_approval"`
	Teams             []struct{} `json:"required_reviewers"`
}

func (a approvals) needed() bool {
	return a.Count > 0 || a.CodeOwner || a.ClassicCodeOwners || a.LastPush || len(a.Teams) > 0
}

func (r rule) needsApproval() bool {
	return r.Type == "pull_request" && (r.Parameters == nil || r.Parameters.needed())
}

// NeedsApproval takes classic protection for a yes unless the token may read it, which takes an administrator's.
func (a *Adapter) NeedsApproval(ctx context.Context, repo adapterkit.Repo, branch string) (bool, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return false, err
	}
	found, err := s.guard(ctx, branch)
	if err != nil || !found.opaque {
		return slices.ContainsFunc(found.rules, rule.needsApproval), err
	}
	var classic struct {
		Reviews approvals `json:"required_pull_request_reviews"`
		// Admins is in every whole reply, whereas Reviews is left out where none are needed.
		Admins *struct{} `json:"enforce_admins"`
	}
	_, err = s.get(ctx, "branches/"+url.PathEscape(branch)+"/protection", &classic)
	if err == nil {
		found.rules, err = s.rules(ctx, branch)
	}
	if adapterkit.Refused(err, http.StatusForbidden, http.StatusNotFound) {
		return true, nil
	}
	return classic.Admins == nil || classic.Reviews.needed() || slices.ContainsFunc(found.rules, rule.needsApproval), err
}

// rules returns what rulesets say of a branch, which need not exist.
func (s session) rules(ctx context.Context, branch string) ([]rule, error) {
	// The library's own call fails on any rule newer than itself.
	rules, err := all(func(p gh.ListOptions) (rules []rule, response *gh.Response, err error) {
		response, err = s.get(ctx, fmt.Sprintf("rules/branches/%s?per_page=%d&page=%d", url.PathEscape(branch), p.PerPage, p.Page), &rules)
		if err == nil && rules == nil {
			err = adapterkit.ErrUnreadable
		}
		return rules, response, err
	})
	if hasNoRulesets(err) {
		return nil, nil
	}
	return rules, err
}

// hasNoRulesets recognizes a plan, or an older Enterprise Server, without the feature.
func hasNoRulesets(err error) bool {
	r, ok := errors.AsType[*adapterkit.Refusal](err)
	return ok && (r.Status == http.StatusForbidden && strings.Contains(r.Words, "Upgrade to GitHub") ||
		r.Status == http.StatusNotFound && r.Header.Get("X-GitHub-Enterprise-Version") != "")
}

// Only GraphQL lists the patterns of classic protection.
const patternsQuery = `query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) { branchProtectionRules(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { pattern }
  } }
}`

type classicRule struct{ Pattern string }

type classicRules struct{ BranchProtectionRules connection[classicRule] }

// RuleForName returns the ruleset or classic pattern that would guard a new branch.
func (a *Adapter) RuleForName(ctx context.Context, repo adapterkit.Repo, branch string) (string, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return "", err
	}
	rules, err := s.rules(ctx, branch)
	if err != nil && !adapterkit.Refused(err, http.StatusForbidden, http.StatusNotFound) {
		return "", err
	}
	for _, r := range rules {
		// Organizations ask for signatures on every branch, which sets no name apart.
		if r.Ruleset != 0 && r.guards() && r.Type != "required_signatures" {
			return fmt.Sprint("ruleset ", r.Ruleset), nil
		}
	}
	patterns, err := graphList(ctx, s, patternsQuery, 0, func(r classicRules) connection[classicRule] { return r.BranchProtectionRules })
	if _, spent := providers.ComeBack(err); spent {
		return "", nil // Other programs can spend a person's GraphQL allowance, which must not stop every job.
	}
	for _, r := range patterns {
		if matched, _ := doublestar.Match(r.Pattern, branch); matched {
			return r.Pattern, nil
		}
	}
	return "", err
}
