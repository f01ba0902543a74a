package journeys

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/frontend/api"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/servertest"
)

func TestNoPlantedPasswordIsInAnyModelRequest(t *testing.T) {
	layouts := [][2]string{
		{"yml", "port: 1\nNAME: 'VALUE'\n"}, {"properties", "port=1\nNAME=VALUE\n"}, {"json", "{\"port\": 1,\n\"NAME\": \"VALUE\"}\n"},
		{"xml", "<c port='1'>\n<add key='NAME' value='VALUE'/></c>\n"}, {"py", "port = 1\nNAME = 'VALUE'\n"}, {"md", "port=1\nreadonly NAME=VALUE\n"},
		{"js", "port = 1\nconnect('redis://app:VALUE@cache.test')\n"}, {"http", "# port 1\nAuthorization: Bearer VALUE\n"},
	}
	source := rand.New(rand.NewPCG(13, 2))
	pick := func(from ...string) string { return from[source.IntN(len(from))] }
	var (
		planted []string
		calls   []step
		tree    = files{}
		want    = map[string]string{}
	)
	for i := range 16 {
		layout := layouts[i%len(layouts)]
		path := fmt.Sprintf("f%d.%s", i, layout[0])
		secret := fmt.Sprintf("Zq%xk", source.Uint64())
		text := strings.NewReplacer(
			"NAME", pick("password", "DB_PASSWORD", "apiKey", "client_secret"), "VALUE", secret, "'", pick(`'`, `"`), "\n", pick("\n", "\r\n"),
		).Replace(layout[1])
		tree[path] = text
		want[path] = strings.Replace(text, "port", "pool", 1)
		planted = append(planted, secret[2:])
		calls = append(calls, read(path), edit(path, "nothing like it, password", "x"), edit(path, "port", "pool"))
	}
	w := start(t, tree)
	w.Model.Then(together(calls...), search(`Zq\w+|port|pool`), finish())
	job := w.Owner.Submit(body{"request": "Rename it. The staging password is Zq81c5e7d0k"})
	job = w.Owner.Settle(job, change.Proposed)
	w.neverSent(append(planted, "81c5e7d0")...)
	for path, text := range want {
		equal(t, w.repo.Read(branch(job), path), text)
	}
}

func TestAPasswordCannotBeTakenOutOfThePlaceThatMarksIt(t *testing.T) {
	w := start(t, files{"db.ini": "password = swordfish\n"})
	w.Ask(change.Proposed,
		together(edit("db.ini", "password", "greeting"), edit("db.ini", "password", "password_label"), move("db.ini", "db.py")),
		together(edit("db.ini", "password", "db_password"), move("db.ini", "db.conf"), read("db.conf")))
	w.outcomes("xxx...")
	w.neverSent("swordfish")
}

func TestARightGuessAtAPasswordReadsLikeAWrongOne(t *testing.T) {
	w := start(t, files{"a.ini": "password = swordfish\n", "b.ini": "password = marlinspike\n"})
	const guess = "old_password = swordfish\npassword"
	w.Ask(change.Proposed, together(edit("a.ini", "password", guess), edit("b.ini", "password", guess), read("a.ini"), read("b.ini")))
	results := w.Model.Last().Results()
	equal(t, strings.Replace(results[2], "a.ini", "b.ini", 1), results[3])
}

func TestExamplesCanBeWrittenAndAKeyCannot(t *testing.T) {
	w := start(t, files{"a.txt": "one\n"})
	w.Ask(change.Proposed, together(
		write("api.md", "curl -u admin:admin -H 'Authorization: Bearer example-token' https://api.test\n"),
		write("login_test.py", "login(user='ann', password='Winter2031!')\n"),
		write("key.txt", newKey(1))))
	w.outcomes("..x")
}

func TestOnlyTheOrganizationOpensASettingsTemplateAndOnlyByName(t *testing.T) {
	w := start(t, files{".env.example": "PORT=3000\nDB_PASSWORD=Winter2031\n", ".env": "PORT=canary\n", ".env.d/.env.example": "PORT=canary\n"})
	attempt := together(read(".env"), read(".env.d/.env.example"), edit(".env.example", "3000", "4000"))
	w.policy(body{"rules": "allow edit .env.example"})
	w.Owner.OK("PUT /policy", body{"rules": "allow edit .env*\nallow read .env.example"})
	w.Ask(change.NoChanges, attempt)
	w.outcomes("xxx")
	w.Owner.OK("PUT /policy", body{"rules": "allow edit .env.example\nallow edit .env"})
	w.Ask(change.Proposed, attempt, search("PORT|PASSWORD"))
	w.outcomes("xx..")
	contains(t, w.Model.Sent(), "PORT=4000")
	w.neverSent("canary", "Winter2031")
}

func TestACILogCarriesNoLineOfAWithheldFile(t *testing.T) {
	t.Parallel()
	w := &world{Server: servertest.New(t), t: t}
	repo := w.HostedRepo(hosttest.GitHub(t), "app", files{"hr/pay.csv": "Okonkwo,91250,on parental leave\r\n", "prod.env": "REGION=north-harbor\n"})
	w.policy(body{"rules": "classify read hr/"})
	job := w.Ask(change.Proposed, write("b.txt", "0"))
	log := "Okonkwo,91250,on parental leave\nwant 5, got 91250\n['\x1b[31mOkonkwo\x1b[0m']\nnote: parental leave\nregion is north-harbor\nassertion failed\n"
	repo.Report(job.Proposals[0].Commit, change.Check{Name: "unit", State: change.CIFailed, Log: log})
	w.Owner.Until(job, func(j apitypes.Job) bool {
		return len(j.Proposals[0].CI.Checks) > 0 && j.Proposals[0].CI.Checks[0].Log != ""
	})
	w.Model.Then(finish())
	w.Owner.Settle(w.Owner.Act(job, "fix-ci", nil), change.Proposed)
	contains(t, w.Model.Sent(), "assertion failed")
	w.neverSent("Okonkwo", "91250", "parental", "north-harbor")
}

func TestReceiptsFollowMovesAndNameTheAIAsItWas(t *testing.T) {
	w := start(t, files{"customers.csv": "id\n1\n", "other.txt": "x\n"})
	mover := w.Ask(change.Proposed, together(read("other.txt"), move("customers.csv", "list.txt"), move("list.txt", "notes.txt")))
	w.Owner.Act(mover, "apply", nil)
	reader := w.Ask(change.NoChanges, read("notes.txt"))
	w.Owner.OK("PATCH /ais/"+reader.AI, body{"name": "renamed", "model": "another"})
	found := servertest.Decode[api.List[change.Receipt]](w.Owner.OK("GET /receipts?path=customers.csv", nil)).Items
	if len(found) != 1 {
		t.Fatalf("got %+v", found)
	}
	if r := found[0]; r.Job != reader.ID || r.Path != "notes.txt" || r.AI != reader.AI || r.Model == "" || r.Model == "another" || !strings.HasPrefix(r.Endpoint, "http://") {
		t.Errorf("got %+v", r)
	}
}
