package store_test

import (
	"errors"
	"os"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/storetest"
)

// storeCredentials fills the sealed columns, and returns what reads them back.
func (f *fixture) storeCredentials() func(*store.DB) ([]org.Secret, error) {
	connection := org.Connection{ID: org.NewID(), Name: "host", Token: "token", SigningKey: "signing", CreatedAt: store.Now()}
	ai := org.AI{ID: org.NewID(), Name: "model", Key: "key", CreatedAt: store.Now()}
	hook := store.Webhook{ProjectID: f.shop.ID, URL: "address", SetAt: store.Now()}
	f.write(func(tx *store.Tx) error {
		return errors.Join(tx.SaveConnection(f.ctx, &connection), tx.SaveAI(f.ctx, &ai), tx.SaveWebhook(f.ctx, &hook))
	})
	return func(db *store.DB) ([]org.Secret, error) {
		c, connectionErr := db.Connection(f.ctx, connection.ID)
		a, aiErr := db.AIByName(f.ctx, ai.Name)
		w, hookErr := db.Webhook(f.ctx, f.shop.ID)
		if fault.Is(hookErr, fault.NotFound) {
			return []org.Secret{c.Token, c.AppKey, c.SigningKey, a.Key}, errors.Join(connectionErr, aiErr)
		}
		return []org.Secret{c.Token, c.AppKey, c.SigningKey, a.Key, w.URL}, errors.Join(connectionErr, aiErr, hookErr)
	}
}

var storedCredentials = []org.Secret{"token", "", "signing", "key", "address"}

func (f *fixture) withNewKey() store.Options {
	options := f.options
	options.Vault = storetest.SQLite(f).Vault
	return options
}

func TestRotationMovesEveryCredentialAndNothingIsSealedWithTheOldKeyAgain(t *testing.T) {
	onBoth(t, func(f *fixture) {
		read, rotated := f.storeCredentials(), f.withNewKey()
		forewarned := f.options
		forewarned.Spares = func() []*vault.Vault { return []*vault.Vault{rotated.Vault} }
		following := storetest.Open(f, forewarned)

		f.equal(4)(f.db.RotateKey(f.ctx, rotated.Vault))
		f.equal(storedCredentials)(read(storetest.Open(f, rotated)))
		f.equal(storedCredentials)(read(following))
		f.must(following.Ready(f.ctx))

		_, opening := store.Open(f.ctx, f.options)
		saving := f.try(func(tx *store.Tx) error { return tx.SaveAI(f.ctx, &org.AI{ID: org.NewID(), Name: "late", Key: "key"}) })
		for _, err := range []error{opening, saving, f.db.Ready(f.ctx)} {
			if !errors.Is(err, store.ErrWrongKey) {
				f.Errorf("with the old key: %v", err)
			}
		}
		f.equal(1)(f.rows("ais"))
	})
}

func TestARotationThatFailsHalfwayChangesNothing(t *testing.T) {
	onBoth(t, func(f *fixture) {
		f.storeCredentials()
		_, err := f.raw().Exec(`UPDATE webhooks SET url = $1`, []byte("damaged"))
		f.must(err)
		if _, err := f.db.RotateKey(f.ctx, f.withNewKey().Vault); err == nil {
			f.Error("a damaged credential went unnoticed")
		}
		connection, err := storetest.Open(f, f.options).ConnectionByName(f.ctx, "host")
		f.equal(org.Secret("token"))(connection.Token, err)
	})
}

func TestForgettingDropsOnlyCredentialsAndOnlyWithoutTheKey(t *testing.T) {
	onBoth(t, func(f *fixture) {
		read, lost := f.storeCredentials(), f.withNewKey()
		if _, err := store.ForgetSecrets(f.ctx, f.options); err == nil {
			f.Error("the right key was taken for a lost one")
		}
		f.equal(storedCredentials)(read(f.db))

		f.equal([]string{
			"the token of the connection host", "the signing key of the connection host", "the API key of the AI model", "the webhook of the project Shop",
		})(store.ForgetSecrets(f.ctx, lost))
		db := storetest.Open(f, lost)
		f.equal([]org.Secret{"", "", "", ""})(read(db))
		f.equal(f.ann)(db.User(f.ctx, f.ann.ID))
	})
}

func TestAnEmptyFileIsRefusedUnlessAFirstStartLeftIt(t *testing.T) {
	t.Parallel()
	f := &fixture{TB: t, ctx: t.Context(), options: storetest.SQLite(t)}
	refused := func() {
		t.Helper()
		_, err := store.Open(f.ctx, f.options)
		for _, err := range []error{err, store.Backup(f.ctx, f.options.File, f.options.File+".backup")} {
			if !errors.Is(err, store.ErrEmpty) {
				t.Errorf("got %v", err)
			}
		}
	}
	f.must(os.WriteFile(f.options.File, nil, 0o600))
	refused()
	// This is all that the file holds if it is copied without its journal.
	_, err := f.raw().Exec(`PRAGMA journal_mode = WAL`)
	f.must(err)
	refused()
	f.must(os.WriteFile(f.options.File+"-new", nil, 0o600))
	storetest.Open(t, f.options)
}
