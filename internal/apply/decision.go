package apply

import (
	"context"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
)

// Decision says what is being decided on.
type Decision struct {
	Repository  string           `json:"repository,omitempty" doc:"Only this repository; by default all of them"`
	Fingerprint *string          `json:"fingerprint,omitempty" doc:"The job's fingerprint when it was reviewed"`
	Accept      []change.Concern `json:"accept,omitempty" doc:"The reasons of a needs_confirmation that the person has seen"`
	Confirm     bool             `json:"confirm,omitempty" doc:"Accept any reason, and go on although the AI reviewer has not agreed"`
	Draft       bool             `json:"draft,omitempty" doc:"Open the pull request as a draft"`

	windingDown bool
}

// matches refuses a fingerprint that is not the job's. A job with no change has none to differ from.
func (d Decision) matches(j *change.Job) error {
	switch current := j.Fingerprint(); {
	case d.Fingerprint == nil:
		return nil
	case safetext.Trim(*d.Fingerprint) == "":
		return fault.New(fault.Invalid, "The fingerprint is blank. Give the one of the diff that was reviewed, or leave the field out.")
	case current != "" && safetext.Word(*d.Fingerprint) != current:
		return fault.New(fault.NotWhatWasReviewed, "The change is no longer the one with that fingerprint. Review it again.")
	}
	return nil
}

func (d Decision) accepts(concern change.Concern) bool {
	return d.Confirm || slices.ContainsFunc(d.Accept, func(typed change.Concern) bool { return safetext.Word(typed) == concern })
}

func needsFingerprint(why string) error {
	return fault.New(fault.NotWhatWasReviewed, "%s Read the diff, and give its fingerprint.", why).Because("no_fingerprint")
}

// needSeen refuses an Apply that names no diff, unless the caller cannot but know the one that would land.
func (p *press) needSeen(d Decision) error {
	switch {
	case d.Fingerprint != nil:
		return nil
	case p.Policy.SecondPerson:
		return needsFingerprint("Policy wants a second person to have seen the change.")
	case p.job.ChangedByOthers(p.Actor.ID):
		return needsFingerprint("The change has been revised since it was first proposed, and not by you.")
	}
	return nil
}

func needReview(s access.Situation, j *change.Job, d Decision) error {
	if !s.Unreviewed(j) || d.accepts(change.ConcernUnreviewed) {
		return nil
	}
	return fault.New(fault.BlockedByPolicy, "The AI reviewer has not agreed to the change as it stands now. Confirm to go on all the same.").Because(string(change.ConcernUnreviewed))
}

// needConfirmed refuses, with all of its reasons, a change that has one which no person has accepted.
func (p *press) needConfirmed(d Decision) error {
	concerns := p.job.Concerns(p.targets)
	if !slices.ContainsFunc(concerns, func(c change.Concern) bool { return !d.accepts(c) || !p.InPerson() }) {
		return nil
	}
	var facts, reasons []string
	for _, concern := range concerns {
		facts = append(facts, concern.Fact())
		reasons = append(reasons, string(concern))
	}
	advice := "Accept that to apply it all the same."
	if !p.InPerson() {
		advice = "Only a person can accept that, in the console or on the command line."
	}
	refusal := fault.New(fault.NeedsConfirmation, "Nothing was applied, because %s. %s", strings.Join(facts, "; and "), advice).Because(reasons[0])
	refusal.Reasons = reasons
	return refusal
}

// begin finds the job for a decision. If that waits to push, the decision counts as the yes, and begin returns once the push is over.
func (s *Service) begin(ctx context.Context, actor org.Actor, id string, action change.Action, d Decision) (*change.Job, access.Situation, error) {
	job, situation, err := access.JobFor(ctx, s.DB.Queries, actor, id, action)
	if err != nil {
		return nil, situation, err
	}
	switch {
	case job.WaitsToPush():
		if err := s.release(ctx, situation, job, action, d); err != nil {
			return nil, situation, err
		}
	case job.State.Busy() && job.Turn().Over() && d.Fingerprint != nil && d.matches(job) == nil:
		// An earlier press has said the yes.
	default:
		return job, situation, nil
	}
	if job, err = s.Jobs.Await(ctx, job.ID); err != nil {
		return nil, situation, err
	}
	if job.State == change.Waiting {
		return nil, situation, fault.New(fault.NotWhatWasReviewed, "The branch moved meanwhile, and the job has a new question. Review it again.")
	}
	if job.Error != nil {
		return nil, situation, asRequestFault(job.Error)
	}
	return job, situation, nil
}

// release says yes to a held push. It does not mind that another press has done so just now.
func (s *Service) release(ctx context.Context, situation access.Situation, j *change.Job, action change.Action, d Decision) error {
	if err := mayRelease(situation, j, action, d); err != nil {
		return err
	}
	_, err := s.Jobs.Answer(ctx, situation.Actor, j.ID, jobs.Answer{Question: j.Question.ID, Allow: true})
	if fault.Is(err, fault.WrongState) {
		return nil // the checks that follow go by what the job has become
	}
	return err
}

func mayRelease(s access.Situation, j *change.Job, action change.Action, d Decision) error {
	targets, err := j.Chosen(d.Repository)
	if err != nil {
		return err
	}
	if err := s.Enforce(j, action, targets); err != nil {
		return err
	}
	if d.Fingerprint == nil {
		return needsFingerprint("The change waits for a yes before it is pushed.")
	}
	if err := d.matches(j); err != nil {
		return err
	}
	return needReview(s, j, d)
}

// asRequestFault answers a request with the failure of the push that it set off.
func asRequestFault(failure *fault.Error) error {
	spelled := *failure
	spelled.Message = "The push failed, so nothing more was done. " + failure.Message
	return hostrepo.AsAnswer(&spelled)
}
