package store_test

import (
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

func TestSearchCoversEveryRequestTheSummaryAndTheFiles(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.job("unrelated")
		j := f.update(f.job("first wish", change.Running), func(j *change.Job) {
			j.Turns = append(j.Turns, change.Turn{Request: "middle ΟΔΟΣ"}, change.Turn{Request: "last İstanbul Straße"})
			j.Summary = "Rounds the totals."
			j.State = change.Proposed
			j.Targets[0].Proposal = &change.Proposal{State: change.Open, Files: change.Files{added("web/priceTable.tsx", []byte("x"))}}
		})
		for _, words := range []string{"first", "MIDDLE οδος", "istanbul STRASSE", "totals wish", "web/pricetable.tsx", "table"} {
			f.Log(words)
			f.equal([]string{j.ID})(f.find(store.JobFilter{Words: words}))
		}
		f.equal([]string{j.ID})(f.find(store.JobFilter{Words: "middle", RequestsOnly: true}))
		f.equal([]string{})(f.find(store.JobFilter{Words: "totals", RequestsOnly: true}))
		f.equal([]string{})(f.find(store.JobFilter{Words: "pricetable", RequestsOnly: true}))
	})
}

func TestTheLogIsFilteredByNameAndInAnyLetterCase(t *testing.T) {
	onBoth(t, func(f *fixture) {
		for email, name := range map[string]string{"e@example.test": "Élodie Ли", "e2@example.test": "Élodie Лиса"} {
			user := f.user(email)
			user.Name = name
			f.write(func(tx *store.Tx) error { return tx.SaveUser(f.ctx, &user) })
		}
		f.project("Übersee")
		f.write(func(tx *store.Tx) error {
			return tx.Audit(f.ctx,
				org.AuditEntry{Actor: "e@example.test", Action: "a", Project: "Übersee", Detail: "ПРИВЕТ World"},
				org.AuditEntry{Actor: "e2@example.test", Action: "b", Detail: "Plain"})
		})
		for filter, want := range map[store.AuditFilter]string{
			{Actor: "éLODIE ли"}: "a", {Actor: "élodie"}: "ba", {Actor: "ЛИСА"}: "b", {Actor: "E@example.test"}: "a", {Actor: "nobody"}: "",
			{Project: "üBERSEE"}: "a", {Words: "привет WORLD"}: "a", {Words: "pLAIN"}: "b",
		} {
			entries, _, err := f.db.AuditLog(f.ctx, filter, store.Page{})
			got := ""
			for _, e := range entries {
				got += e.Action
			}
			f.Log(filter)
			f.equal(want)(got, err)
		}
	})
}

func TestARemovedJobStillCountsWithWhatItRead(t *testing.T) {
	onBoth(t, func(f *fixture) {
		kept := f.job("kept")
		f.write(func(tx *store.Tx) error {
			for job, project := range map[string]string{kept.ID: f.shop.ID, "removed": f.shop.ID, "": f.shop.ID, "elsewhere": "other"} {
				f.must(tx.AddUsage(f.ctx, store.Spender{Job: job, ProjectID: project}, org.AI{}, change.Usage{Rounds: 1}))
				f.must(tx.AddReceipts(f.ctx, store.Delivery{Job: job, Project: f.shop.Name}, []change.Excerpt{{Repository: "app", Path: job + ".txt"}}))
			}
			return nil
		})
		cursor := ""
		for _, id := range []string{kept.ID, "removed"} {
			past, next, err := f.db.PastJobs(f.ctx, []string{f.shop.ID}, cursor)
			f.equal([]store.PastJob{{ID: id, ProjectID: f.shop.ID, Read: []change.Place{{Repository: "app", Path: id + ".txt"}}}})(past, err)
			cursor = next
		}
		f.equal("")(cursor, nil)
	})
}

func TestTheUpgradeMakesEarlierRecordsFindable(t *testing.T) {
	onBoth(t, func(f *fixture) {
		j := f.update(f.job("old"), func(j *change.Job) { j.Summary = "Mentions a zeppelin." })
		f.write(func(tx *store.Tx) error { return tx.Audit(f.ctx, org.AuditEntry{Actor: f.ann.Email, Detail: "ÜBER"}) })
		_, err := f.raw().Exec(`
			DELETE FROM goose_db_version WHERE version_id = 14;
			DELETE FROM job_stems;
			DELETE FROM names WHERE kind = 'person';
			DROP TABLE webhook_deliveries;
			ALTER TABLE webhooks DROP COLUMN secret;
			ALTER TABLE jobs DROP COLUMN change_words;
			ALTER TABLE audit DROP COLUMN folded`)
		f.must(err)
		f.db = storetest.Open(f, f.options)
		f.equal([]string{j.ID})(f.find(store.JobFilter{Words: "zeppelin"}))
		entries, _, err := f.db.AuditLog(f.ctx, store.AuditFilter{Actor: "ZOË", Words: "über"}, store.Page{})
		f.equal(1)(len(entries), err)
	})
}
