package maestro

import (
	"context"
	"errors"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Prompt is a question to Maestro.
type Prompt struct {
	Question     string `json:"question" doc:"In plain words"`
	Conversation string `json:"conversation,omitempty" doc:"The id of the conversation to continue; by default a new one"`
	AI           string `json:"ai,omitempty" doc:"An AI's name; by default the project's oldest"`
	Job          string `json:"job,omitempty" doc:"The id of the job that the user is looking at"`
}

// Ask waits for the answer to a question, up to limits.AnswerTime, and returns
// the conversation with that exchange last. Whoever sees the project may ask.
// A question that is not taken, as for the rate or a pause, is an error and
// leaves no trace. One that is taken and then fails is saved with Exchange.Error.
func (s *Service) Ask(ctx context.Context, actor org.Actor, projectName string, p Prompt) (Thread, error) {
	actor.Via = org.ViaMaestro
	a, err := s.begin(ctx, actor, projectName, p)
	if err != nil {
		return Thread{}, err
	}
	patience, cancel := context.WithTimeout(ctx, limits.AnswerTime)
	defer cancel()
	if err = a.converse(patience); errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		err = fault.New(fault.AIError, "The answer was broken off before the AI had finished. Ask again.").Because("unfinished")
	}
	if err := a.end(context.WithoutCancel(ctx), err); err != nil {
		return Thread{}, err
	}
	for i := range a.exchange.Cards {
		a.exchange.Cards[i].ConversationID = a.thread.ID
	}
	a.thread.ActiveAt, a.thread.Exchanges = store.Now(), append(a.thread.Exchanges, a.exchange)
	for i := range a.thread.Exchanges {
		a.thread.Exchanges[i].Transcript = store.Transcript{}
	}
	return a.thread, nil
}

func (s *Service) begin(ctx context.Context, actor org.Actor, projectName string, p Prompt) (*answer, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.See)
	if err == nil {
		err = mayConverse(actor)
	}
	if err != nil {
		return nil, err
	}
	question, err := cleanQuestion(p.Question)
	if err != nil {
		return nil, err
	}
	a := &answer{Service: s, actor: actor, exchange: Exchange{ID: org.NewID(), At: store.Now(), Question: question}}
	a.thread.Summary = Summary{ID: org.NewID(), Project: project.Name, ProjectID: project.ID, UserID: actor.ID, Title: safetext.Line(question, 72)}
	if safetext.Trim(p.Conversation) != "" {
		if a.thread, err = s.resume(ctx, actor, project, p.Conversation); err != nil {
			return nil, err
		}
	}
	// It is only a hint, and its id is all that the model is told.
	if job, err := s.DB.Job(ctx, safetext.Word(p.Job)); err == nil && job.ProjectID == project.ID {
		a.viewing = job.ID
	}
	a.meter = spend.Meter{
		Models: s.Models, Log: s.Log, AI: org.AI{ID: p.AI},
		Spender: store.Spender{ProjectID: project.ID, Project: project.Name, UserID: actor.ID, Email: actor.Email},
	}
	if safetext.Trim(p.AI) == "" {
		available, err := s.Available(ctx, actor, project.Name)
		if err != nil {
			return nil, err
		} else if available.Off != nil {
			return nil, available.Off
		}
		a.meter.AI.ID = available.AIs[0]
	}
	if err := a.recheck(ctx); err != nil {
		return nil, err
	}
	return a, s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return spend.Admit(ctx, tx, actor, s.PerMinute) })
}

func cleanQuestion(typed string) (string, error) {
	if safetext.Trim(typed) == "" {
		return "", fault.New(fault.Invalid, "The question is empty. Ask about the project's jobs, CI results, usage or guardrails.")
	}
	return jobs.CleanRequest(typed)
}

func (s *Service) resume(ctx context.Context, actor org.Actor, project org.Project, id string) (Thread, error) {
	t, err := s.thread(ctx, actor, id, limits.HistoryExchanges)
	switch {
	case err != nil:
		return Thread{}, err
	case t.ProjectID != project.ID:
		return Thread{}, fault.New(fault.Invalid, "That conversation is about %s. Start a new one for %s.", t.Project, project.Name)
	case len(t.Exchanges) >= limits.ExchangesPerConversation:
		return Thread{}, fault.New(fault.Invalid, "A conversation takes %d questions. Start a new one.", limits.ExchangesPerConversation)
	}
	return t, nil
}

// end logs what the answer cost, and stores it with its cards, whose time starts now.
func (a *answer) end(ctx context.Context, outcome error) error {
	e, result := &a.exchange, "answered"
	e.AI = a.meter.AI.Name
	if outcome != nil {
		e.Error = fault.Public(a.Log, outcome)
		result = string(e.Error.Code)
	}
	saveErr := a.saveUsage(ctx)
	a.Log.Info("assistant_usage", append([]any{
		"conversation", a.thread.ID, "user", a.actor.Email, "project", a.thread.Project, "ai", e.AI, "outcome", result,
	}, spend.Attributes(a.usage)...)...)
	if saveErr != nil {
		return saveErr
	}
	for i := range e.Cards {
		e.Cards[i].ExpiresAt = store.Now().Add(limits.CardLife)
	}
	return a.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if len(a.thread.Exchanges) == 0 {
			if err := tx.CreateConversation(ctx, a.thread.Summary); err != nil {
				return err
			}
		}
		return tx.AddExchange(ctx, a.thread.ID, *e)
	})
}
