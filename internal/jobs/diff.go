package jobs

import (
	"cmp"
	"context"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/patch"
	"flightroom/internal/domain/safetext"
)

// Part names a part of a job's change.
type Part string

// The parts.
const (
	// Whole is what the fingerprint names.
	Whole Part = "whole"
	// Revision is what the latest request that was pushed did.
	Revision Part = "revision"
	// Draft is what has not been pushed.
	Draft Part = "draft"
	// Asked is the edit that the open question is about.
	Asked Part = "question"
)

// Of returns that part of the change to one repository.
func (p Part) Of(j *change.Job, t change.Target) change.Files {
	switch {
	case p == Whole:
		return j.Shown(t)
	case p == Revision:
		return j.LastRevision(t)
	case p == Draft:
		return t.Unpushed()
	case p == Asked && j.Question != nil && j.Question.Repository == t.Repository:
		return j.Question.Files
	}
	return nil
}

// Diff returns a patch that git apply takes. The repository may be left out
// unless the change spans several.
func (s *Service) Diff(ctx context.Context, actor org.Actor, id, repository string, part Part) (string, error) {
	job, err := s.WithContents(ctx, actor, id, org.See)
	if err != nil {
		return "", err
	}
	if part, err = safetext.OneOf("part", cmp.Or(part, Whole), Whole, Revision, Draft, Asked); err != nil {
		return "", err
	}
	if repository == "" {
		changed := slices.DeleteFunc(slices.Clone(job.Targets), func(t change.Target) bool { return len(part.Of(job, t)) == 0 })
		switch len(changed) {
		case 0:
			return "", nil
		case 1:
			repository = changed[0].Repository
		default:
			return "", fault.New(fault.Invalid, "The change spans several repositories, and a patch fits one. Name it, as in ?repository=%s.", changed[0].Repository)
		}
	}
	target, err := job.Target(repository)
	if err != nil {
		return "", err
	}
	return patch.Format(part.Of(job, *target)), nil
}
