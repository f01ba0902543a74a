package gate

import (
	"fmt"
	"path"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate/risk"
	"flightroom/internal/limits"
)

// Destination is where one repository's commit goes, which decides what CI it
// starts. A field that is left empty counts as the worst that it could have been.
type Destination struct {
	// Secrets is the ci_secrets setting in force.
	Secrets      risk.Secrets
	Branch, Base string
	PullRequest  risk.PullRequest
	// Commit is the files to be pushed, if they are not those of the source's work copy.
	Commit risk.Tree
	// Default is the default branch's tip. BaseTip is needed only with a pull request.
	Default, BaseTip risk.Tree
	// OwnCommitsOnly says that the push merges nothing and that nobody else has
	// committed to the branch. Only then is it known what a path filter will see.
	OwnCommitsOnly bool
	// Reviewed says that a person has said yes to all that the branch holds besides the draft.
	Reviewed bool
}

// risks returns the reasons why a person should see the push first.
func (r *Repository) risks(push Push) ([]string, error) {
	to, listed := push.To[r.Name()]
	if !listed && len(r.Draft()) == 0 {
		return nil, nil
	}
	ci, err := r.ciFiles()
	if err != nil {
		return nil, err
	}
	fromCI, err := r.secretsInReach(to, ci)
	if err != nil {
		return nil, err
	}
	fromDiff, err := r.risksInDiff(ci)
	return append(fromCI, fromDiff...), err
}

// secretsInReach keeps unreviewed code from running beside secrets. No allow line lifts it.
func (r *Repository) secretsInReach(to Destination, ci []risk.CIFile) ([]string, error) {
	if !r.gate.Terms.Policy.HoldRiskyPushes {
		return nil, nil
	}
	// Code that went out unasked, when it started nothing, would run with this push too.
	all := slices.Concat(r.Draft(), r.Whole())
	unreviewed := all
	if to.Reviewed {
		unreviewed = r.Draft()
	}
	aliased, err := r.underOtherNames(unreviewed)
	if err != nil {
		return nil, err
	}
	code := risk.FirstCode(slices.Concat(unreviewed, aliased), ci)
	if code == "" {
		return nil, nil
	}

	push := risk.Push{
		Secrets: to.Secrets, Branch: to.Branch, Base: to.Base, PullRequest: to.PullRequest,
		Commit: to.Commit, Default: to.Default, BaseTip: to.BaseTip,
	}
	if push.Commit == nil {
		push.Commit = r.source.Work
	}
	if to.OwnCommitsOnly {
		for _, f := range all {
			push.Paths = append(push.Paths, f.Path)
		}
	}
	findings, err := risk.SecretsInReach(push)
	if len(findings) == 0 {
		return nil, err
	}
	reasons := []string{r.Label(code) + ": It is neither prose nor a picture, so CI may run it."}
	for i, finding := range findings {
		switch {
		case i == limits.CIFilesNamed:
			return append(reasons, fmt.Sprintf("%d more CI files of %s count too.", len(findings)-i, r.Name())), nil
		case finding.Path == "":
			reasons = append(reasons, r.Name()+": "+finding.Reason)
		default:
			reasons = append(reasons, r.Label(finding.Path)+": "+finding.Reason)
		}
	}
	return reasons, nil
}

// underOtherNames repeats files under each name that a link gives them, since a file is as risky as any of its names.
func (r *Repository) underOtherNames(files change.Files) (change.Files, error) {
	var aliased change.Files
	for _, f := range files {
		names, err := r.aliases.Of(f.Path)
		if err != nil {
			return nil, err
		}
		for _, name := range names[1:] {
			aliased = append(aliased, change.File{Path: name, Old: f.Old, New: f.New})
		}
	}
	return aliased, nil
}

// risksInDiff judges each drafted file by what this run did to it and by what
// all runs did, so that a risky change cannot arrive in harmless halves.
func (r *Repository) risksInDiff(ci []risk.CIFile) ([]string, error) {
	draft := r.Draft()
	aliased, err := r.underOtherNames(draft)
	if err != nil {
		return nil, err
	}
	findings := risk.Assess(charset.DecodeFiles(slices.Concat(draft, aliased)), ci)
	if len(r.source.Pushed) > 0 {
		for _, finding := range risk.Assess(charset.DecodeFiles(r.Whole()), ci) {
			if _, drafted := draft.Find(finding.Path); drafted {
				findings = append(findings, finding)
			}
		}
	}
	var reasons []string
	told := map[risk.Finding]bool{}
	for _, finding := range findings {
		key := risk.Finding{Kind: finding.Kind, Path: finding.Path}
		if !told[key] && r.holds(finding) {
			told[key] = true
			reasons = append(reasons, r.Label(finding.Path)+": "+finding.Reason)
		}
	}
	return reasons, nil
}

func (r *Repository) holds(finding risk.Finding) bool {
	rules := r.rules()
	ruling := rules.Rule(policy.Edit, finding.Path)
	lifted := !rules.HoldRiskyPushes || ruling.Action == policy.Allow && ruling.Level != policy.Member
	return finding.Kind == risk.Exposure || !lifted
}

// ciFiles reads the files that tell which scripts CI runs.
func (r *Repository) ciFiles() ([]risk.CIFile, error) {
	var files []risk.CIFile
	total := 0
	for entry, err := range risk.AboutCI(r.source.Base) {
		if err != nil {
			return nil, err
		}
		if !entry.Mode.IsFile() || !risk.ReadsAsCI(entry.Path) {
			continue
		}
		if size, _ := r.source.Base.Size(entry.Path); size > limits.FileBytes && path.Ext(entry.Path) == ".sh" {
			continue // an installer with its payload
		}
		content, err := r.content(r.source.Base, entry.Path)
		if err != nil {
			return nil, err
		}
		total += len(content)
		if total > limits.TouchedBytes {
			return nil, guarded("its CI configuration is larger than %d MiB, too much to check", limits.TouchedBytes/limits.MiB)
		}
		files = append(files, risk.CIFile{Path: entry.Path, Content: content})
	}
	return files, nil
}
