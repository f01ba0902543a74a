package store_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

func TestConversationsKeepTheirOrderAndGoWithTheirUser(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		ctx, now := t.Context(), store.Now()
		must := func(errs ...error) {
			t.Helper()
			for _, err := range errs {
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		must(db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			must(tx.SaveProject(ctx, &org.Project{ID: "p", Name: "shop"}), tx.SaveUser(ctx, &org.User{ID: "u", Email: "u@example.test"}))
			for _, id := range []string{"a", "b"} {
				must(tx.CreateConversation(ctx, store.Conversation{ID: id, ProjectID: "p", UserID: "u", Title: "nul\x00"}))
			}
			for i := range 3 {
				id := fmt.Sprint(9 - i)
				must(tx.AddExchange(ctx, "b", store.Exchange{
					ID: id, At: now.Add(time.Duration(i)*time.Second - time.Hour), Answer: "nul\x00", Transcript: store.Transcript{Terms: id},
					Cards: []store.Card{{ID: id, State: store.CardPending, ExpiresAt: now.Add(time.Duration(i) * time.Minute), Arguments: json.RawMessage(`{}`)}},
				}))
			}
			return nil
		}))
		exchanges, err := db.Exchanges(ctx, "b", 2)
		must(err)
		var got string
		for _, e := range exchanges {
			got += fmt.Sprintf("%s:%s:%s ", e.ID, e.Transcript.Terms, e.Cards[0].ID)
		}
		if got != "9::9 8:8:8 7:7:7 " {
			t.Errorf("exchanges: %s", got)
		}
		first, next, firstErr := db.Conversations(ctx, "u", "p", store.Page{Limit: 1})
		second, last, secondErr := db.Conversations(ctx, "u", "p", store.Page{Limit: 1, Cursor: next})
		if must(firstErr, secondErr); first[0].ID != "b" || second[0].ID != "a" || last != "" {
			t.Errorf("pages: %v, %v", first, second)
		}
		lapsed, err := db.LapsedCards(ctx, now)
		if must(err); len(lapsed) != 1 || lapsed[0].User.Email != "u@example.test" || lapsed[0].Project != "shop" {
			t.Errorf("lapsed: %+v", lapsed)
		}
		must(db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.DeleteUser(ctx, "u") }))
		if _, err := db.Card(ctx, "9"); !fault.Is(err, fault.NotFound) {
			t.Errorf("a card outlived its user: %v", err)
		}
	})
}
