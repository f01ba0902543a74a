package store_test

import (
	"database/sql"
	"fmt"
	"os"
	"testing"
	"time"

	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/testkit/storetest"
)

// firstReleasePeople are rows as the first release wrote them. Kim is an Admin and
// an Editor of shop through groups, and Lee got a password through Kim's link.
const firstReleasePeople = `
	CREATE TABLE goose_db_version (id INTEGER, version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL);
	INSERT INTO goose_db_version VALUES (1, 1, TRUE), (2, 2, TRUE), (3, 3, TRUE);
	INSERT INTO users (id, email, name, role, disabled, created_at) VALUES
		('o', 'o@x.test', 'O', 'owner', FALSE, 1), ('kim', 'kim@x.test', 'Kim', 'admin', FALSE, 1),
		('lee', 'lee@x.test', 'Lee', 'auditor', FALSE, 1), ('max', 'max@x.test', 'Max', 'member', FALSE, 1), ('new', 'fixed@x.test', 'N', 'member', FALSE, 1);
	INSERT INTO names SELECT 'user', id, email FROM users;
	INSERT INTO projects (id, name, notes, auto_fix_ci, all_ais, created_at) VALUES ('atlas', 'atlas', '', FALSE, TRUE, 1), ('shop', 'shop', '', FALSE, TRUE, 1);
	INSERT INTO members VALUES ('shop', 'kim', 'editor'), ('atlas', 'kim', 'admin');
	INSERT INTO identities VALUES ('kim', 'issuer', '1', '{"":"admin","atlas":"viewer","shop":"editor"}');
	INSERT INTO passwords VALUES ('lee', 'hash'), ('max', 'hash');
	INSERT INTO passes VALUES ('for lee', 'password', 'lee', 'auditor', 9000000000000000), ('for max', 'password', 'max', 'member', 9000000000000000),
		('mistyped', 'password', 'new', 'member', 9000000000000000);
	INSERT INTO audit VALUES
		(5, '1', 'kim@x.test', 'console', 'user.sign_in', '', 'kim@x.test', 'single sign-on'), (7, '2', 'kim@x.test', 'console', 'user.sign_in', '', 'kim@x.test', 'password'),
		(8, '3', 'kim@x.test', 'console', 'user.reset_link', '', 'lee@x.test', ''), (9, '4', '', 'server', 'user.reset_link', '', 'max@x.test', ''),
		(9, '5', 'kim@x.test', 'console', 'user.invite', '', 'typo@x.test', ''), (9, '6', 'o@x.test', 'console', 'user.delete', '', 'gone@x.test', '');`

func TestTheFirstReleasesCredentialsLearnWhereTheyCameFrom(t *testing.T) {
	t.Parallel()
	storetest.EachOptions(t, func(t *testing.T, options store.Options) {
		f := &fixture{TB: t, ctx: t.Context()}
		driver, address := "sqlite", options.File
		if options.URL != "" {
			driver, address = "pgx", options.URL
		}
		raw, err := sql.Open(driver, address)
		f.must(err)
		statements := ""
		for _, name := range []string{"001_core", "002_signin", "003_assistants"} {
			text, err := os.ReadFile("migrations/" + name + ".sql")
			f.must(err)
			statements += string(text)
		}
		_, err = raw.ExecContext(f.ctx, statements+firstReleasePeople)
		f.must(err)
		f.must(raw.Close())
		f.db = storetest.Open(t, options)

		users, err := f.db.Users(f.ctx)
		var got []string
		for _, u := range users {
			held, err := f.db.AdminMayHold(f.ctx, u.ID)
			f.must(err)
			got = append(got, fmt.Sprintf("%s %s=%s+%s %t", u.ID, u.Role, u.GivenRole, u.GroupRole, held))
		}
		f.equal([]string{"new member=member+ false", "kim admin=member+admin false", "lee auditor=auditor+ true", "max member=member+ false", "o owner=owner+ false"})(got, err)
		members, err := f.db.MembershipsOf(f.ctx, "kim")
		f.equal([]org.ProjectRole{org.ProjectAdmin, "", "", org.Editor})([]org.ProjectRole{members[0].GivenRole, members[0].GroupRole, members[1].GivenRole, members[1].GroupRole}, err)
		f.equal(store.Identity{UserID: "kim", Issuer: "issuer", Subject: "1", UsedAt: time.UnixMicro(5).UTC()})(f.db.IdentityOf(f.ctx, "kim"))
		for hash, issuer := range map[string]string{"for lee": "kim", "for max": ""} {
			pass, err := f.db.Pass(f.ctx, store.PasswordPass, hash)
			f.equal(issuer)(pass.IssuedBy, err)
		}
		f.missing(f.db.Pass(f.ctx, store.PasswordPass, "mistyped"))
		f.equal(true)(f.db.WasRemoved(f.ctx, "gone@x.test", "issuer", "2"))
	})
}
