// Package spend decides whether a model may be called, and counts what each call costs.
package spend

import (
	"context"
	"slices"
	"strings"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/store"
)

// NotPaused fails while the organization has stopped all AI work.
func NotPaused(ctx context.Context, q store.Queries) error {
	paused, err := q.Paused(ctx)
	if err == nil && paused {
		return access.Paused()
	}
	return err
}

// Admit counts one request against the actor's rate, which is perMinute.
func Admit(ctx context.Context, tx *store.Tx, actor org.Actor, perMinute int) error {
	if err := NotPaused(ctx, tx.Queries); err != nil || actor.Via == org.ViaAutomation || actor.InBulk {
		return err
	}
	wait, err := tx.CountRequest(ctx, actor.ID, perMinute)
	if err != nil || wait <= 0 {
		return err
	}
	wait = wait.Truncate(time.Second) + time.Second
	refusal := fault.New(fault.RateLimited, "You have made %d requests within a minute. Try again in %s.", perMinute, safetext.Duration(wait))
	refusal.RetryAfter = wait
	return refusal
}

// Choose returns the AI with the given name or id if the project may use it.
// With neither, it returns the project's oldest.
func Choose(ctx context.Context, q store.Queries, projectID, nameOrID string, rules policy.Effective) (org.AI, error) {
	ais, err := q.ProjectAIs(ctx, projectID)
	if err != nil {
		return org.AI{}, err
	}
	nameOrID = safetext.Trim(nameOrID)
	i := slices.IndexFunc(ais, func(ai org.AI) bool {
		return nameOrID == "" || ai.ID == nameOrID || strings.EqualFold(ai.Name, nameOrID)
	})
	switch {
	case len(ais) == 0:
		return org.AI{}, fault.New(fault.AINotAllowed, "This project may use no AI. An administrator of the organization can give it one.")
	case i < 0:
		names := make([]string, len(ais))
		for i, ai := range ais {
			names[i] = ai.Name
		}
		return org.AI{}, fault.New(fault.AINotAllowed, "This project may not use that AI. It may use: %s.", strings.Join(names, ", "))
	case rules.HasDollarCeiling() && !ais[i].Priced():
		return org.AI{}, fault.New(fault.AINotAllowed, "Policy sets a dollar ceiling, and %s has no prices to count against it. Ask an administrator to set them.", ais[i].Name)
	}
	return ais[i], nil
}

// WithinCeilings fails once a ceiling is reached. Earlier is what the job has spent before this meter's unsaved rounds.
func (m *Meter) WithinCeilings(ctx context.Context, q store.Queries, rules policy.Effective, earlier change.Usage) error {
	earlier.Add(m.unsaved)
	if most := rules.MaxJobTokens; most != nil && earlier.Input+earlier.Output+earlier.GuessedTokens >= *most {
		return fault.New(fault.SpendLimit, "Policy allows %s tokens for one job, and they are used up.", safetext.Number(*most))
	}
	if most := rules.MaxJobUSD; most != nil && earlier.USD+earlier.GuessedUSD >= *most {
		return fault.New(fault.SpendLimit, "Policy allows %s for one job, and that is used up.", safetext.Dollars(*most))
	}
	ceilings, err := Ceilings(ctx, q, rules, m.Spender)
	if err != nil {
		return err
	}
	for _, c := range ceilings {
		if c.SpentUSD+m.unsaved.USD+m.unsaved.GuessedUSD >= c.MaxUSD {
			return fault.New(fault.SpendLimit, "The %s's policy allows %s a month, and that is used up.", c.Level, safetext.Dollars(c.MaxUSD))
		}
	}
	return nil
}
