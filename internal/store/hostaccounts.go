package store

import (
	"context"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

const selectHostAccounts = `
	SELECT a.id, a.user_id, a.connection_id, c.name, a.origin, a.host_id, a.login, a.way, a.token, a.refresh_token, a.expires_at, a.created_at
	FROM host_accounts a JOIN connections c ON c.id = a.connection_id `

func (q Queries) hostAccountFields(a *org.HostAccount) []any {
	return []any{
		&a.ID, &a.UserID, &a.ConnectionID, &a.Connection, &a.Origin, &a.HostID, &a.Login, &a.Way,
		q.secretInto(&a.Token, &a.ID), q.secretInto(&a.RefreshToken, &a.ID), timeInto(&a.ExpiresAt), timeInto(&a.CreatedAt),
	}
}

var errNotLinked = fault.New(fault.NotFound, "No host account is linked there.")

// HostAccounts lists a user's linked accounts by connection.
func (q Queries) HostAccounts(ctx context.Context, userID string) ([]org.HostAccount, error) {
	return all(ctx, q, q.hostAccountFields, selectHostAccounts+`WHERE a.user_id = $1 ORDER BY lower(c.name)`, userID)
}

// HostAccount finds the account that a user has linked on a connection.
func (q Queries) HostAccount(ctx context.Context, userID, connectionID string) (org.HostAccount, error) {
	return one(ctx, q, errNotLinked, q.hostAccountFields, selectHostAccounts+`WHERE a.user_id = $1 AND a.connection_id = $2`, userID, connectionID)
}

// HostAccountByID finds a connection's linked account by the host's own id for it.
func (q Queries) HostAccountByID(ctx context.Context, connectionID, hostID string) (org.HostAccount, error) {
	return one(ctx, q, errNotLinked, q.hostAccountFields, selectHostAccounts+`WHERE a.connection_id = $1 AND a.host_id = $2`, connectionID, hostID)
}

// HostAccountByLogin is for where a host names no id. A login can pass to somebody else, so the latest link counts.
func (q Queries) HostAccountByLogin(ctx context.Context, connectionID, login string) (org.HostAccount, error) {
	return one(ctx, q, errNotLinked, q.hostAccountFields,
		selectHostAccounts+`WHERE a.connection_id = $1 AND lower(a.login) = lower($2) ORDER BY a.created_at DESC`, connectionID, login)
}

// SaveHostAccount links an account in place of the user's earlier one on the connection.
// It fails with fault.Conflict if another user has linked it. The transaction must hold the users' lock.
func (tx *Tx) SaveHostAccount(ctx context.Context, a org.HostAccount) error {
	others, err := value[int](ctx, tx.Queries, `SELECT count(*) FROM host_accounts WHERE origin = $1 AND host_id = $2 AND user_id <> $3`, a.Origin, a.HostID, a.UserID)
	if err != nil {
		return err
	}
	if others > 0 {
		return fault.New(fault.Conflict, "Another user has linked the host account %s, and one account belongs to one user. Link your own.", a.Login)
	}
	if err := tx.DeleteHostAccount(ctx, a.UserID, a.ConnectionID); err != nil {
		return err
	}
	return tx.exec(ctx, `
		INSERT INTO host_accounts (id, user_id, connection_id, origin, host_id, login, way, token, refresh_token, expires_at, renewing_until, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0, $11)`,
		a.ID, a.UserID, a.ConnectionID, a.Origin, a.HostID, a.Login, a.Way, tx.sealed(a.Token, a.ID), tx.sealed(a.RefreshToken, a.ID), a.ExpiresAt, a.CreatedAt)
}

// BeginRenewal reports whether the caller is the one to renew the account's token as they
// read it. Hosts take a refresh token only once, so two who tried at once would end the link.
func (tx *Tx) BeginRenewal(ctx context.Context, a org.HostAccount) (bool, error) {
	now := Now()
	return tx.changed(ctx, `UPDATE host_accounts SET renewing_until = $4 WHERE id = $1 AND expires_at = $2 AND renewing_until < $3`,
		a.ID, a.ExpiresAt, now, now.Add(limits.TokenRenewalTime+time.Second))
}

// EndRenewal stores the account's tokens, renewed or not.
func (tx *Tx) EndRenewal(ctx context.Context, a org.HostAccount) error {
	return tx.exec(ctx, `UPDATE host_accounts SET token = $2, refresh_token = $3, expires_at = $4, renewing_until = 0 WHERE id = $1`,
		a.ID, tx.sealed(a.Token, a.ID), tx.sealed(a.RefreshToken, a.ID), a.ExpiresAt)
}

// DeleteHostAccount unlinks a user's account on one connection.
func (tx *Tx) DeleteHostAccount(ctx context.Context, userID, connectionID string) error {
	return tx.exec(ctx, `DELETE FROM host_accounts WHERE user_id = $1 AND connection_id = $2`, userID, connectionID)
}

// DeleteHostAccounts unlinks all of a user's accounts.
func (tx *Tx) DeleteHostAccounts(ctx context.Context, userID string) error {
	return tx.exec(ctx, `DELETE FROM host_accounts WHERE user_id = $1`, userID)
}

// DeleteHostAccountsOutside unlinks a connection's accounts that belong to another origin.
func (tx *Tx) DeleteHostAccountsOutside(ctx context.Context, connectionID, origin string) error {
	return tx.exec(ctx, `DELETE FROM host_accounts WHERE connection_id = $1 AND origin <> $2`, connectionID, origin)
}

// ConnectionIDsOf lists the connections that a user's projects use.
func (q Queries) ConnectionIDsOf(ctx context.Context, userID string) ([]string, error) {
	return all(ctx, q, column[string], `SELECT DISTINCT connection_id FROM repositories JOIN members USING (project_id) WHERE user_id = $1`, userID)
}
