package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/health"
	"flightroom/internal/limits"
	"flightroom/internal/llm/models"
	"flightroom/internal/store"
)

// AIFields are what can be set on an AI. A nil one is left as it is.
type AIFields struct {
	Name          *string         `json:"name,omitempty"`
	Provider      *org.AIProvider `json:"provider,omitempty" doc:"openai, azure_openai, anthropic or openai_compatible"`
	BaseURL       *string         `json:"base_url,omitempty"`
	Key           *string         `json:"api_key,omitempty" doc:"Without one, the origin's entry in FLIGHTROOM_AI_KEYS is used"`
	Model         *string         `json:"model,omitempty"`
	InputPrice    *float64        `json:"input_price,omitempty" doc:"USD per million tokens"`
	CachedPrice   *float64        `json:"cached_input_price,omitempty" doc:"By default the input price"`
	OutputPrice   *float64        `json:"output_price,omitempty"`
	ClearPrices   bool            `json:"clear_prices,omitempty" doc:"Forget the prices that are not given"`
	ContextTokens *int            `json:"context_tokens,omitempty" doc:"Without it, nothing is shortened until the provider reports an overflow"`
	MaxEffort     *policy.Effort  `json:"max_effort,omitempty" doc:"low, medium or high"`
	TestFirst     bool            `json:"test_first,omitempty" doc:"Save only if the AI passes its test as changed, so that a mistyped key replaces no working one"`
}

func (f AIFields) onto(was org.AI) (org.AI, error) {
	ai := was
	set(&ai.Name, f.Name)
	set(&ai.Provider, f.Provider)
	set(&ai.BaseURL, f.BaseURL)
	set((*string)(&ai.Key), f.Key)
	set(&ai.Model, f.Model)
	set(&ai.ContextTokens, f.ContextTokens)
	set(&ai.MaxEffort, f.MaxEffort)
	if f.ClearPrices {
		ai.InputPrice = nil
		ai.CachedPrice = nil
		ai.OutputPrice = nil
	}
	ai.InputPrice = cmp.Or(f.InputPrice, ai.InputPrice)
	ai.CachedPrice = cmp.Or(f.CachedPrice, ai.CachedPrice)
	ai.OutputPrice = cmp.Or(f.OutputPrice, ai.OutputPrice)

	var errs [6]error
	ai.Name, errs[0] = org.CleanName("AI's name", ai.Name)
	ai.Provider, errs[1] = safetext.OneOf("provider", ai.Provider, org.OpenAI, org.AzureOpenAI, org.Anthropic, org.OpenAICompatible)
	ai.BaseURL, errs[2] = models.CleanBaseURL(ai.Provider, ai.BaseURL)
	ai.Key, errs[3] = cleanToken("API key", string(ai.Key))
	ai.Model, errs[4] = org.CleanLabel("model", ai.Model)
	if ai.MaxEffort != "" {
		ai.MaxEffort, errs[5] = safetext.OneOf("highest effort", ai.MaxEffort, policy.EffortLow, policy.EffortMedium, policy.EffortHigh)
	}
	if ai.BaseURL != was.BaseURL || ai.Model != was.Model || ai.Provider != was.Provider {
		ai.Quirks = nil
	}
	absurd := func(price *float64) bool { return price != nil && !(0 <= *price && *price <= 1e6) }
	switch err := cmp.Or(errs[:]...); {
	case err != nil:
		return ai, err
	case slices.ContainsFunc([]*float64{ai.InputPrice, ai.CachedPrice, ai.OutputPrice}, absurd):
		return ai, fault.New(fault.Invalid, "A price is in dollars per million tokens, between 0 and 1,000,000.")
	case (ai.InputPrice == nil) != (ai.OutputPrice == nil):
		return ai, fault.New(fault.Invalid, "Give both the input and the output price, or neither.")
	case ai.ContextTokens != 0 && (ai.ContextTokens < limits.LeastContextTokens || ai.ContextTokens > limits.MostContextTokens):
		return ai, fault.New(fault.Invalid, "The context size is in tokens, from %s to %s.", safetext.Number(limits.LeastContextTokens), safetext.Number(limits.MostContextTokens))
	case ai.BaseURL != was.BaseURL && was.Key != "" && f.Key == nil:
		return ai, fault.New(fault.Invalid, "A stored key is never sent to a new address. Give the key again along with the address.")
	}
	return ai, nil
}

// AIs lists every AI, oldest first.
func (s *Service) AIs(ctx context.Context, actor org.Actor) ([]org.AI, error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return nil, err
	}
	return s.DB.AIs(ctx)
}

// AI finds an AI.
func (s *Service) AI(ctx context.Context, actor org.Actor, name string) (org.AI, error) {
	return s.ai(ctx, actor, name, org.Inspect)
}

func (s *Service) ai(ctx context.Context, actor org.Actor, name string, action org.Action) (org.AI, error) {
	if err := actor.May(action, ""); err != nil {
		return org.AI{}, err
	}
	return s.DB.AIByName(ctx, safetext.Trim(name))
}

// CreateAI adds an AI, with no network call.
func (s *Service) CreateAI(ctx context.Context, actor org.Actor, f AIFields) (org.AI, error) {
	if err := actor.May(org.Administer, ""); err != nil {
		return org.AI{}, err
	}
	return s.saveAI(ctx, actor, "ai.create", org.AI{ID: org.NewID(), CreatedAt: store.Now()}, f)
}

// UpdateAI changes an AI.
func (s *Service) UpdateAI(ctx context.Context, actor org.Actor, name string, f AIFields, seen org.Seen) (org.AI, error) {
	return store.Revise(func() (org.AI, error) {
		was, err := s.ai(ctx, actor, name, org.Administer)
		if err != nil {
			return org.AI{}, err
		}
		if err := seen.Check(was.Version); err != nil {
			return org.AI{}, err
		}
		return s.saveAI(ctx, actor, "ai.update", was, f)
	})
}

func (s *Service) saveAI(ctx context.Context, actor org.Actor, action string, was org.AI, f AIFields) (org.AI, error) {
	ai, err := f.onto(was)
	if err != nil {
		return org.AI{}, err
	}
	if f.TestFirst {
		candidate := ai
		candidate.ID = unsaved
		if err := s.tryAI(ctx, candidate); err != nil {
			return org.AI{}, notSaved(err)
		}
	}
	detail := renamed(was.Name, ai.Name) + fmt.Sprintf("%s %s %s, key changed: %t", ai.Provider, ai.BaseURL, ai.Model, ai.Key != was.Key)
	err = s.DB.Audited(ctx, actor.Did(action, "", ai.Name, detail), func(ctx context.Context, tx *store.Tx) error {
		if f.TestFirst {
			tx.AfterCommit(func() { s.Models.Health.Record(ai.ID, health.OK) })
		}
		if err := tx.SaveAI(ctx, &ai); err != nil {
			return err
		}
		if was.Name == "" || was.Name == ai.Name {
			return nil
		}
		return tx.RenameAI(ctx, was.Name, ai.Name)
	})
	return ai, err
}

// DeleteAI removes an AI. Jobs that use it fail at their next round.
func (s *Service) DeleteAI(ctx context.Context, actor org.Actor, name string, seen org.Seen) error {
	ai, err := s.ai(ctx, actor, name, org.Administer)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("ai.delete", "", ai.Name, ""), func(ctx context.Context, tx *store.Tx) error {
		return tx.DeleteAI(ctx, ai.ID, seen)
	})
}

// TestAI makes one real tool call there and back. It sends nothing of any repository.
func (s *Service) TestAI(ctx context.Context, actor org.Actor, name string) error {
	ai, err := s.ai(ctx, actor, name, org.Administer)
	if err != nil {
		return err
	}
	return s.noteTest(ctx, ai.ID, s.tryAI(ctx, ai))
}
