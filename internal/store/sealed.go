package store

import (
	"context"
	"fmt"

	"flightroom/internal/domain/org"
)

// sealedColumn is a column that holds encrypted credentials.
type sealedColumn struct {
	table, name string
	// owner is the SQL for what each value was sealed for.
	owner string
	// label is the SQL for what people call a value.
	label string
	// essential marks a column whose row is useless without it, and so goes when the key is lost.
	essential bool
}

// sealedColumns is every one of them. A test holds the list against the schema.
var sealedColumns = []sealedColumn{
	{table: "connections", name: "token", owner: "id", label: "'the token of the connection ' || name"},
	{table: "connections", name: "app_key", owner: "id", label: "'the app key of the connection ' || name"},
	{table: "connections", name: "signing_key", owner: "id", label: "'the signing key of the connection ' || name"},
	{table: "connections", name: "hook_secret", owner: "id", label: "'the hook secret of the connection ' || name"},
	{table: "connections", name: "oauth_client_secret", owner: "id", label: "'the OAuth client secret of the connection ' || name"},
	{table: "host_accounts", name: "token", owner: "id", essential: true, label: "'the linked host account ' || login"},
	{table: "host_accounts", name: "refresh_token", owner: "id", essential: true, label: "'the linked host account ' || login"},
	{table: "ais", name: "api_key", owner: "id", label: "'the API key of the AI ' || name"},
	{table: "webhooks", name: "url", owner: "project_id", essential: true, label: "'the webhook of the project ' || (SELECT name FROM projects WHERE id = project_id)"},
	{table: "webhooks", name: "secret", owner: "project_id", essential: true, label: "'the webhook''s signing secret of the project ' || (SELECT name FROM projects WHERE id = project_id)"},
}

// secretInto decrypts a column. The owner's id must come earlier in the row.
func (q Queries) secretInto(secret *org.Secret, owner *string) scanner {
	return scanAs(func(sealed []byte) error {
		if len(sealed) == 0 {
			return nil // The row is older than the column.
		}
		text, err := q.vault.Open(sealed, *owner)
		*secret = org.Secret(text)
		return err
	})
}

// sealed encrypts a value for one of sealedColumns. The transaction commits only if the key is still the database's.
func (tx *Tx) sealed(secret org.Secret, owner string) []byte {
	if tx.sealedWith == nil {
		tx.sealedWith = tx.vault.InUse()
	}
	return tx.sealedWith.Seal(string(secret), owner)
}

// sealedValue is one cell of a sealed column.
type sealedValue struct {
	sealedColumn
	// row is the database's own address for the row, which holds until the row is written.
	row, ownerID, called string
	sealed               []byte
}

// eachSealed visits every stored credential. Nobody else can write one until the transaction ends.
func (tx *Tx) eachSealed(ctx context.Context, visit func(sealedValue) error) error {
	for _, c := range sealedColumns {
		if tx.db.postgres != nil {
			if err := tx.exec(ctx, `LOCK TABLE `+c.table+` IN SHARE ROW EXCLUSIVE MODE`); err != nil {
				return err
			}
		}
		query := fmt.Sprintf(`SELECT CAST(%s AS TEXT), %s, %s, %s FROM %s WHERE length(%[4]s) > 0 ORDER BY 3`, tx.rowAddress(), c.owner, c.label, c.name, c.table)
		values, err := all(ctx, tx.Queries, func(v *sealedValue) []any { return []any{&v.row, &v.ownerID, &v.called, &v.sealed} }, query)
		if err != nil {
			return err
		}
		for _, v := range values {
			v.sealedColumn = c
			if err := visit(v); err != nil {
				return fmt.Errorf("%s: %w", v.called, err)
			}
		}
	}
	return nil
}

func (tx *Tx) rowAddress() string {
	if tx.db.postgres != nil {
		return "ctid"
	}
	return "rowid"
}

func (tx *Tx) replaceSealed(ctx context.Context, v sealedValue, sealed []byte) error {
	return tx.exec(ctx, fmt.Sprintf(`UPDATE %s SET %s = $1 WHERE %s = $2`, v.table, v.name, tx.rowAddress()), sealed, v.row)
}

func (tx *Tx) deleteSealed(ctx context.Context, v sealedValue) error {
	return tx.exec(ctx, fmt.Sprintf(`DELETE FROM %s WHERE %s = $1`, v.table, tx.rowAddress()), v.row)
}
