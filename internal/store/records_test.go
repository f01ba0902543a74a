package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/store"
)

func TestUsageAddsUpAndOutlivesItsProject(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ann := store.Spender{Job: "1", ProjectID: f.shop.ID, Project: "shop", UserID: "ann", Email: "ann@example.test"}
		bob := store.Spender{ProjectID: "atlas", Project: "atlas", UserID: "bob", Email: "bob@example.test"}
		round := change.Usage{Rounds: 1, Input: 1 << 32, Cached: 2, Output: 3, Reasoning: 1, USD: 0.25}
		var group errgroup.Group
		var anns change.Usage
		for range 8 {
			anns.Add(round)
			group.Go(func() error {
				return f.try(func(tx *store.Tx) error { return tx.AddUsage(f.ctx, ann, org.AI{ID: "1", Name: "big"}, round) })
			})
		}
		f.must(group.Wait())
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.AddUsage(f.ctx, bob, org.AI{ID: "2", Name: "small"}, change.Usage{Rounds: 1, Unreported: 1, GuessedUSD: 0.5}), tx.DeleteProject(f.ctx, f.shop.ID))
		})

		// A guess counts toward ceilings, and is never shown.
		f.equal(2.5)(f.db.SpentThisMonth(f.ctx, policy.Organization, ann))
		f.equal(2.0)(f.db.SpentThisMonth(f.ctx, policy.Project, ann))
		f.equal(0.5)(f.db.SpentThisMonth(f.ctx, policy.Member, bob))
		f.equal([]store.UsageTotal{{Key: "big", Usage: anns}, {Key: "small", Usage: change.Usage{Rounds: 1, Unreported: 1}}})(
			f.db.UsageTotals(f.ctx, store.ReportFilter{By: "ai"}))
		f.equal([]store.UsageTotal{{Key: ann.Email, Usage: anns}})(f.db.UsageTotals(f.ctx, store.ReportFilter{By: "user", ProjectID: f.shop.ID}))

		_, err := f.raw().Exec(`UPDATE usage SET day = '2001-01-31'`)
		f.must(err)
		f.equal(0.0)(f.db.SpentThisMonth(f.ctx, policy.Organization, ann))
		f.equal([]store.UsageTotal{})(f.db.UsageTotals(f.ctx, store.ReportFilter{By: "day", Period: org.Period{First: store.Now()}}))
		if _, err := f.db.UsageTotals(f.ctx, store.ReportFilter{By: "email; --"}); err == nil {
			f.Error("usage was grouped by any text")
		}
	})
}

func TestAuditLogKeepsItsOrderAndFilters(t *testing.T) {
	onBoth(t, func(f *fixture) {
		var entries []org.AuditEntry
		var newestFirst []string
		for i := range 20 {
			entries = append(entries, org.AuditEntry{Actor: fmt.Sprintf("u%d@example.test", i%2), Action: "job.ask", Project: "Shop", Subject: fmt.Sprintf("S%02d", i)})
			newestFirst = slices.Insert(newestFirst, 0, entries[i].Subject)
		}
		entries[3].Detail = "Übersetze die Startseite"
		f.write(func(tx *store.Tx) error { return tx.Audit(f.ctx, entries...) })
		subjects := func(by store.AuditFilter) (subjects []string, err error) {
			found, err := drain(7, func(page store.Page) ([]org.AuditEntry, string, error) { return f.db.AuditLog(f.ctx, by, page) })
			for _, e := range found {
				subjects = append(subjects, e.Subject)
			}
			return subjects, err
		}
		f.equal(newestFirst)(subjects(store.AuditFilter{Project: "shop"}))
		f.equal([]string{"S19", "S17", "S15", "S13", "S11"})(subjects(store.AuditFilter{Actor: "U1@example.test", Words: "ASK s1"}))
		f.equal([]string{"S03"})(subjects(store.AuditFilter{Words: "Übersetze"}))
		f.equal([]string{})(subjects(store.AuditFilter{Since: store.Now().Add(time.Hour)}))
		f.equal([]string{})(subjects(store.AuditFilter{Until: store.Now().Add(-time.Hour)}))
	})
}

func TestReceipts(t *testing.T) {
	onBoth(t, func(f *fixture) {
		file := change.Excerpt{Repository: "app", Path: "src/Main.go", Hash: "abc"}
		head, tail := file, file
		head.FirstLine, head.LastLine, tail.FirstLine, tail.LastLine = 1, 10, 11, 20
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.AddReceipts(f.ctx, store.Delivery{Job: "1", Project: "shop", AI: org.AI{Name: "big"}}, []change.Excerpt{head, tail}),
				tx.AddReceipts(f.ctx, store.Delivery{Job: "2", Project: "shop"}, []change.Excerpt{{Repository: "app", Path: "other"}}))
		})
		found, err := drain(1, func(page store.Page) ([]change.Receipt, string, error) {
			return f.db.Receipts(f.ctx, store.ReceiptFilter{Project: "SHOP", Repository: "App", Path: "src/main.go"}, page)
		})
		f.equal(2)(len(found), err)
		f.equal([]change.Excerpt{tail, head})([]change.Excerpt{found[0].Excerpt, found[1].Excerpt}, nil)
		f.equal([]change.Excerpt{file})(f.db.Sent(f.ctx, "1"))
	})
}
