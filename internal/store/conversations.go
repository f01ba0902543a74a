package store

import (
	"context"
	"encoding/json"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/llm"
)

// Conversation is one user's talk with Maestro about one project.
type Conversation struct {
	ID        string    `json:"id"`
	Project   string    `json:"project"`
	Title     string    `json:"title" doc:"The start of the first question"`
	ActiveAt  time.Time `json:"updated_at"`
	ProjectID string    `json:"-"`
	UserID    string    `json:"-"`
}

// Exchange is a question to Maestro and what came of it.
type Exchange struct {
	ID       string       `json:"id"`
	At       time.Time    `json:"at"`
	Question string       `json:"question" doc:"With any secret masked"`
	Answer   string       `json:"answer" doc:"Markdown by the model; empty if it failed"`
	Error    *fault.Error `json:"error,omitempty"`
	AI       string       `json:"ai"`
	Looked   []string     `json:"looked,omitempty" doc:"What the model looked up"`
	Cards    []Card       `json:"cards,omitempty"`

	Transcript Transcript `json:"-"`
}

// Transcript is what passed between the model and its tools in one exchange.
type Transcript struct {
	// Terms names the AI and the read rules under which that happened.
	Terms    string        `json:"terms"`
	Messages []llm.Message `json:"messages"`
}

// CardState is where a confirmation card stands.
type CardState string

// The states of a card. Only a pending one can be pressed; a pressed one is being carried out.
const (
	CardPending  CardState = "pending"
	CardPressed  CardState = "pressed"
	CardDone     CardState = "done"
	CardRefused  CardState = "refused"
	CardDeclined CardState = "declined"
	CardExpired  CardState = "expired"
)

// Card is a write that waits for its user to confirm it.
type Card struct {
	ID          string          `json:"id"`
	State       CardState       `json:"state" doc:"pending, pressed, done, refused, declined or expired"`
	ExpiresAt   time.Time       `json:"expires_at"`
	Action      string          `json:"action"`
	Title       string          `json:"title"`
	Destructive bool            `json:"destructive"`
	Facts       []CardFact      `json:"facts" doc:"Exactly what will happen"`
	Arguments   json.RawMessage `json:"arguments" doc:"What the action will be called with"`
	Job         string          `json:"job,omitempty" doc:"The job that it is about, or that it started"`
	Error       *fault.Error    `json:"error,omitempty" doc:"Why it was refused"`

	ExchangeID     string        `json:"-"`
	ConversationID string        `json:"-"`
	ProjectID      string        `json:"-"`
	Project        string        `json:"-"`
	User           change.Person `json:"-"`
}

// CardFact is one line of a card. Its value is plain text, perhaps of several lines.
type CardFact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

const selectConversations = `
	SELECT c.id, projects.name, title, active_at, project_id, user_id FROM conversations c JOIN projects ON projects.id = project_id`

func conversationFields(c *Conversation) []any {
	return []any{&c.ID, &c.Project, &c.Title, timeInto(&c.ActiveAt), &c.ProjectID, &c.UserID}
}

// Conversation finds one of a user's conversations.
func (q Queries) Conversation(ctx context.Context, userID, id string) (Conversation, error) {
	return one(ctx, q, notFound("conversation", id), conversationFields, selectConversations+` WHERE c.id = $1 AND user_id = $2`, id, userID)
}

// Conversations lists a user's conversations in a project, the latest first.
func (q Queries) Conversations(ctx context.Context, userID, projectID string, page Page) ([]Conversation, string, error) {
	var f filter
	f.add("user_id = ? AND project_id = ?", userID, projectID)
	return listing[Conversation]{
		query: selectConversations, timeColumn: "active_at", idColumn: "c.id", fields: conversationFields,
		key: func(c Conversation) (time.Time, string) { return c.ActiveAt, c.ID },
	}.page(ctx, q, f, page)
}

// CreateConversation stores a conversation with no exchanges.
func (tx *Tx) CreateConversation(ctx context.Context, c Conversation) error {
	return tx.exec(ctx, `INSERT INTO conversations (id, project_id, user_id, title, active_at) VALUES ($1, $2, $3, $4, $5)`,
		c.ID, c.ProjectID, c.UserID, c.Title, Now())
}

// DeleteConversation removes a conversation with its exchanges and cards.
func (tx *Tx) DeleteConversation(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM conversations WHERE id = $1`, id)
}

// AddExchange appends an exchange and its cards.
func (tx *Tx) AddExchange(ctx context.Context, conversationID string, e Exchange) error {
	found, err := tx.changed(ctx, `UPDATE conversations SET active_at = $2 WHERE id = $1`, conversationID, Now())
	if err != nil {
		return err
	} else if !found {
		return notFound("conversation", conversationID)
	}
	cards := make([][]any, len(e.Cards))
	for i, card := range e.Cards {
		cards[i] = []any{card.ID, e.ID, i, card.State, card.ExpiresAt, asJSON{card}}
	}
	e.Cards = nil
	if err := tx.exec(ctx, `INSERT INTO exchanges (id, conversation_id, at, document, transcript) VALUES ($1, $2, $3, $4, $5)`,
		e.ID, conversationID, e.At, asJSON{e}, asJSON{e.Transcript}); err != nil {
		return err
	}
	return tx.insert(ctx, `cards (id, exchange_id, position, state, expires_at, document)`, cards)
}

// Exchanges returns a conversation's exchanges, oldest first, with their cards.
// Only the last transcripts of them have their Transcript.
func (q Queries) Exchanges(ctx context.Context, conversationID string, transcripts int) ([]Exchange, error) {
	exchanges, err := all(ctx, q, func(e *Exchange) []any { return []any{jsonInto(e), jsonInto(&e.Transcript)} }, `
		SELECT document, CASE WHEN id IN (SELECT id FROM exchanges WHERE conversation_id = $1 ORDER BY at DESC, id DESC LIMIT $2) THEN transcript ELSE '{}' END
		FROM exchanges WHERE conversation_id = $1 ORDER BY at, id`, conversationID, transcripts)
	if err != nil {
		return nil, err
	}
	cards, err := all(ctx, q, cardFields, selectCards+` WHERE conversation_id = $1 ORDER BY position`, conversationID)
	byExchange := map[string][]Card{}
	for _, card := range cards {
		byExchange[card.ExchangeID] = append(byExchange[card.ExchangeID], card)
	}
	for i := range exchanges {
		exchanges[i].Cards = byExchange[exchanges[i].ID]
	}
	return exchanges, err
}

const selectCards = `
	SELECT cards.document, state, exchange_id, conversation_id, project_id, projects.name, user_id, users.email
	FROM cards JOIN exchanges ON exchanges.id = exchange_id JOIN conversations ON conversations.id = conversation_id
		JOIN projects ON projects.id = project_id JOIN users ON users.id = user_id`

func cardFields(c *Card) []any {
	return []any{jsonInto(c), &c.State, &c.ExchangeID, &c.ConversationID, &c.ProjectID, &c.Project, &c.User.ID, &c.User.Email}
}

// NoCard is the answer for a card that is missing, and for one that must seem so.
func NoCard(id string) error { return notFound("card", id) }

// Card finds a card, whoever's it is.
func (q Queries) Card(ctx context.Context, id string) (Card, error) {
	return one(ctx, q, NoCard(id), cardFields, selectCards+` WHERE cards.id = $1`, id)
}

// LapsedCards lists some of the cards that are pending past their time.
func (q Queries) LapsedCards(ctx context.Context, now time.Time) ([]Card, error) {
	return all(ctx, q, cardFields, selectCards+` WHERE state = 'pending' AND expires_at <= $1 LIMIT 100`, now)
}

// MoveCard stores a card if it is still in the state from, and reports whether
// it was. Of any number of callers, one finds it so.
func (tx *Tx) MoveCard(ctx context.Context, from CardState, c Card) (bool, error) {
	return tx.changed(ctx, `UPDATE cards SET state = $3, document = $4 WHERE id = $1 AND state = $2`, c.ID, from, c.State, asJSON{c})
}
