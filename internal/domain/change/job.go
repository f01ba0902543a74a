package change

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
)

// Job is a conversation about one change, and everything that came of it. Its
// JSON form is what the database stores; fields tagged "-" have columns of their own.
type Job struct {
	ID        string    `json:"-"`
	ProjectID string    `json:"-"`
	Project   string    `json:"-"`
	State     State     `json:"-"`
	CreatedAt time.Time `json:"-"`
	ActiveAt  time.Time `json:"-"`
	// Attempt numbers the leases on the job. It fences off a holder that lost its own.
	Attempt    int       `json:"-"`
	LeaseUntil time.Time `json:"-"`
	// Automation is the id of the automation that started the job.
	Automation string `json:"-"`

	Turns   []Turn   `json:"turns"`
	Targets []Target `json:"targets"`
	Title   string   `json:"title"`
	Summary string   `json:"summary,omitempty"`
	// Authors are everybody who wrote, started or changed the job. None of them is a second person.
	Authors []Person `json:"authors"`
	// Offered is the number of the turn after which the job was first proposed, or zero.
	Offered int `json:"offered,omitempty"`

	AIID string `json:"ai_id,omitempty"`
	AI   string `json:"ai,omitempty"`
	// Effort is what the model is asked for, and EffortUsed what it really took.
	Effort       policy.Effort `json:"effort,omitempty"`
	EffortUsed   policy.Effort `json:"effort_used,omitempty"`
	Mode         policy.Mode   `json:"mode"`
	ReviewRounds int           `json:"review_rounds,omitempty"`
	Usage        Usage         `json:"usage"`
	// RunUsage is the part of Usage that the latest run spent.
	RunUsage Usage `json:"run_usage,omitzero"`

	Error    *fault.Error `json:"error,omitempty"`
	Question *Question    `json:"question,omitempty"`
	// Delay says why a running job is getting nowhere for the moment. Its run clears it with the next save.
	Delay string `json:"delay,omitempty"`
	// Answers holds, by key, what people said about the call or push at hand.
	Answers map[string]bool `json:"answers,omitempty"`
	// Latest are the findings about the work so far, and Pushed those about the
	// proposals, which a run that fails leaves as they were.
	Latest Findings `json:"latest,omitzero"`
	Pushed Findings `json:"pushed,omitzero"`

	// Campaign is the id of the campaign that the job is part of.
	Campaign string `json:"campaign,omitempty"`
	// Reverts is the id of the job that this one undoes.
	Reverts string `json:"reverts,omitempty"`
	// WantsPullRequest has a pull request opened as soon as there is a proposal.
	WantsPullRequest bool `json:"wants_pull_request,omitempty"`
	// Fixes counts the tries at CI since a person last followed up or CI passed.
	Fixes int `json:"fixes,omitempty"`
	// FixTried names the commits for which Fix CI was last started with nobody pressing.
	FixTried string `json:"fix_tried,omitempty"`

	// Watch numbers the background tasks that follow the job on its hosts. The
	// store starts one whenever it grows, and those with an earlier number end.
	Watch int `json:"watch,omitempty"`
	// LookedAt is when the hosts last answered about everything. It is zero while such a look is due.
	LookedAt time.Time `json:"looked_at,omitzero"`
	// WatchedAt is when a look was last started for somebody who had the job on screen.
	WatchedAt time.Time `json:"watched_at,omitzero"`
	// HeardAt is when a host's webhook last said that it has news of the job.
	HeardAt time.Time `json:"heard_at,omitzero"`

	// StopRequested asks the worker, which alone knows what it has spent and pushed, to end its run.
	StopRequested bool `json:"stop_requested,omitempty"`
	// Restarts counts the runs in a row that broke off with no model round in between.
	Restarts int `json:"restarts,omitempty"`
}

// Person is a user as they were known at the time.
type Person struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	Name  string `json:"name"`
}

// Asker returns who made the first request.
func (j *Job) Asker() Person { return j.Turns[0].By }

// Issue returns the issue that the job was asked about, or nil.
func (j *Job) Issue() *Issue { return j.Turns[0].Issue }

// Ticket returns the job's ticket, or the first of them if its repositories' conventions differ.
func (j *Job) Ticket() string {
	for _, t := range j.Targets {
		if t.Ticket != "" {
			return t.Ticket
		}
	}
	return ""
}

// AddAuthors counts people among the job's authors, each once.
func (j *Job) AddAuthors(people ...Person) {
	for _, person := range people {
		if !j.HasAuthor(person.ID) {
			j.Authors = append(j.Authors, person)
		}
	}
}

// HasAuthor reports whether the user wrote, started or changed the job.
func (j *Job) HasAuthor(userID string) bool {
	return slices.ContainsFunc(j.Authors, func(author Person) bool { return author.ID == userID })
}

// Leased reports whether a worker or a decision has the job to itself.
func (j *Job) Leased(now time.Time) bool { return j.LeaseUntil.After(now) }

// LookSoon has the hosts asked about the job as soon as this change to it is stored.
func (j *Job) LookSoon() {
	j.Watch++
	j.LookedAt = time.Time{}
}

// Target finds one of the job's repositories, by the job's own name for it or else by today's. A job with only one needs no name.
func (j *Job) Target(repository string) (*Target, error) {
	if repository == "" && len(j.Targets) == 1 {
		return &j.Targets[0], nil
	}
	names := make([]string, len(j.Targets))
	for i, t := range j.Targets {
		if strings.EqualFold(safetext.Trim(repository), t.Repository) {
			return &j.Targets[i], nil
		}
		names[i] = t.Repository
	}
	for i, t := range j.Targets {
		if strings.EqualFold(safetext.Trim(repository), t.Name()) {
			return &j.Targets[i], nil
		}
	}
	if repository == "" {
		return nil, fault.New(fault.Invalid, "The job has several repositories. Name one of: %s.", strings.Join(names, ", "))
	}
	return nil, fault.New(fault.NotFound, "The job has no repository %q. It has: %s.", safetext.Line(repository, 100), strings.Join(names, ", "))
}

// Chosen returns the named repository or, with no name, all of them.
func (j *Job) Chosen(repository string) ([]*Target, error) {
	if repository != "" {
		target, err := j.Target(repository)
		if err != nil {
			return nil, err
		}
		return []*Target{target}, nil
	}
	all := make([]*Target, len(j.Targets))
	for i := range j.Targets {
		all[i] = &j.Targets[i]
	}
	return all, nil
}

// HasPending reports whether any proposal awaits a decision.
func (j *Job) HasPending() bool { return slices.ContainsFunc(j.Targets, Target.Pending) }

// HasDraft reports whether any repository has unpushed work.
func (j *Job) HasDraft() bool { return slices.ContainsFunc(j.Targets, Target.HasDraft) }

// HasProposal reports whether anything was ever pushed.
func (j *Job) HasProposal() bool {
	return slices.ContainsFunc(j.Targets, func(t Target) bool { return t.Proposal != nil })
}

// HasLooseEnds reports whether any repository has some.
func (j *Job) HasLooseEnds() bool { return slices.ContainsFunc(j.Targets, Target.HasLooseEnds) }

// FailedChecks returns the failed checks of the pending proposals, by repository.
func (j *Job) FailedChecks() map[string][]Check {
	failed := map[string][]Check{}
	for _, t := range j.Targets {
		if !t.Pending() {
			continue
		}
		for _, check := range t.Proposal.CI.Checks {
			if check.State == CIFailed {
				failed[t.Repository] = append(failed[t.Repository], check)
			}
		}
	}
	return failed
}

// Contents yields every blob and pack that the job refers to, by hash, to be stored or filled in.
func (j *Job) Contents() iter.Seq2[string, *[]byte] {
	var sets []Files
	var commits []*Commit
	if j.Question != nil {
		sets = append(sets, j.Question.Files)
	}
	for _, t := range j.Targets {
		if p := t.Proposal; p != nil {
			sets = append(sets, p.Files, p.Revision)
			if p.Landing != nil && p.Landing.OwnsPack(p) {
				commits = append(commits, &p.Landing.Commit)
			}
		}
		if t.Draft != nil {
			sets = append(sets, t.Draft.fileSets()...)
		}
		for i := range t.Pushes {
			sets = append(sets, t.Pushes[i].Draft.fileSets()...)
			commits = append(commits, &t.Pushes[i].Commit)
		}
	}
	return func(yield func(string, *[]byte) bool) {
		for _, commit := range commits {
			if !yield(commit.ID, &commit.Pack) {
				return
			}
		}
		for _, files := range sets {
			for i := range files {
				for _, v := range files[i].Stored() {
					if v.Exists() && !yield(v.Hash, &v.Content) {
						return
					}
				}
			}
		}
	}
}

// ShownEffort is the effort really used once a round has run, which is "none"
// for a model that takes no such setting.
func (j *Job) ShownEffort() policy.Effort {
	if j.Usage.Rounds == 0 {
		return j.Effort
	}
	return cmp.Or(j.EffortUsed, "none")
}

// Link returns the job's page on a server with the given public address.
func (j *Job) Link(publicURL string) string { return publicURL + "/jobs/" + j.ID }
