package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/hostrepo"
	"flightroom/internal/store"
)

// chooseBranch settles the branch that a draft goes to.
func (r *run) chooseBranch(ctx context.Context, o *openTarget) error {
	if sent := o.Sent(); sent != nil {
		o.branch = sent.Branch
		return nil
	}
	if o.Pending() && o.Draft.Way != change.Replaces {
		o.branch = o.Proposal.Branch
		return nil
	}
	template, err := o.remote.PullRequestTemplate(o.work.Base())
	if err != nil {
		return err
	}
	o.Template = template
	return r.claimBranch(ctx, o)
}

// claimBranch names a new branch. A name that is taken gives way to that of the next second.
func (r *run) claimBranch(ctx context.Context, o *openTarget) error {
	var onHost map[string]string
	if r.job.Restarts > 0 {
		// The last run may have broken off because somebody's branch had the name.
		refs, err := o.remote.Refs(ctx)
		if err != nil {
			return err
		}
		onHost = refs.Branches
	}
	values := conventions.Of(r.job, *o.Target, r.job.Title, store.Now())
	values.At = r.branchTime(o)
	return r.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		for ; ; values.At = values.At.Add(time.Second) {
			o.branch = o.remote.Conventions.BranchName(values)
			if onHost[o.branch] != "" || o.HasTried(o.branch) || o.Proposal != nil && o.Proposal.Branch == o.branch {
				continue
			}
			holder, err := tx.ClaimBranch(ctx, o.remote.URL, o.branch, r.job.ID)
			if err != nil || holder == "" || holder == r.job.ID {
				return err
			}
		}
	})
}

// branchTime gives a job's new branches one timestamp, so that people can tell that they belong together.
func (r *run) branchTime(o *openTarget) time.Time {
	if r.namedAt.IsZero() {
		r.namedAt = store.Now()
	}
	sibling := slices.IndexFunc(r.job.Targets, change.Target.Pending)
	if sibling >= 0 && o.Proposal == nil {
		return conventions.TimeOf(r.job.Targets[sibling].Proposal.Branch, r.namedAt)
	}
	return r.namedAt
}

func (r *run) message(o *openTarget) hostrepo.Message {
	turn := r.job.Describing(o.Draft.Turns)
	m := hostrepo.Message{Author: turn.By, Values: conventions.Of(r.job, *o.Target, turn.Title, store.Now()), Body: turn.Answer, Link: r.job.Link(r.PublicURL)}
	m.At = conventions.TimeOf(o.branch, m.At)
	switch {
	case o.Draft.Way == change.Merges:
		m.Title = fmt.Sprintf("Merge %s into %s", o.Base, o.Proposal.Branch)
		m.Onto = o.Draft.Onto
	case !o.OnBranch():
		m.Author = r.job.Asker()
		m.Title = r.job.Title
		m.Body = r.job.Summary
	}
	return m
}
