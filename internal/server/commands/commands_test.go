package commands

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/cli"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

type shell struct {
	t       *testing.T
	environ []string
}

// run returns standard output, and requires the exit status and each text, on either stream.
func (sh shell) run(status int, args []string, texts ...string) string {
	sh.t.Helper()
	var out, errs bytes.Buffer
	got := Run(sh.t.Context(), args, cli.Process{Environ: sh.environ, Out: &out, Err: &errs})
	all := out.String() + errs.String()
	if got != status {
		sh.t.Fatalf("%v ended with %d, want %d:\n%s", args, got, status, all)
	}
	for _, text := range texts {
		if !strings.Contains(all, text) {
			sh.t.Fatalf("%v did not print %q:\n%s", args, text, all)
		}
	}
	return out.String()
}

var words = strings.Fields

func TestDoctorNamesTheFailingStep(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	sh := shell{t: t, environ: s.Environ()}
	s.Model.Then(llmtest.Call("ping", llmtest.Args{"word": "hello"}))
	sh.run(0, words("doctor"), "ok    connection host", "ok    AI scripted")
	s.Owner.OK("PATCH /connections/host", servertest.Body{"token": "wrong"})
	s.Model.Then(llmtest.Raw(402, `{"error":{"message":"their own words"}}`))
	if out := sh.run(1, words("doctor"), "ok    database", "FAIL  connection host", "token", "out of credit"); strings.Contains(out, "their own words") {
		t.Error(out)
	}
}

func TestDoctorMakesNoDatabaseForBackupToCopy(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, environ: []string{"FLIGHTROOM_DATA_DIR=" + filepath.Join(t.TempDir(), "mistyped")}}
	sh.run(0, words("doctor"), "no database yet")
	sh.run(1, []string{"admin", "backup", filepath.Join(t.TempDir(), "copy.db")}, "there is no database")
}

func TestAdminCommandsWorkWithNoServer(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	sh := shell{t: t, environ: []string{"FLIGHTROOM_DATA_DIR=" + folder}}
	sh.run(1, words("admin create-user --email A@Example.test --name A --role Owner"), "there is no database", "FLIGHTROOM_DATA_DIR")
	if made, _ := os.ReadDir(folder); len(made) > 0 {
		t.Errorf("the refusal left %v behind", made)
	}
	sh.run(0, words("admin create-user --email A@Example.test --name A --role Owner --new-database"), "a@example.test")
	sh.run(1, words("admin create-user --email a@example.test --name A"), "exists already")
	if token := sh.run(0, words("admin create-token --email a@example.test")); !regexp.MustCompile(`^flr_\w+\n$`).MatchString(token) {
		t.Errorf("printed %q", token)
	}
}

func TestDemoOnce(t *testing.T) {
	t.Parallel()
	shell{t: t}.run(0, words("demo --once"), "scripted model", "no real model wrote this", "Could not read .env", "+export const FREE_SHIPPING_FROM = 3500;", "Applied to main")

	model := llmtest.New(t, org.OpenAICompatible, servertest.Write("NOTE.md", "x\n"), servertest.Finish())
	sh := shell{t: t, environ: []string{"OPENAI_BASE_URL=" + model.URL, "OPENAI_API_KEY=" + llmtest.Key, "OPENAI_MODEL=" + llmtest.Model}}
	sh.run(0, words("demo --once"), "with the model", "NOTE.md", "Applied to main")
	model.Then(llmtest.Call("ping", llmtest.Args{"word": "hello"}), llmtest.Say("pong"), llmtest.Say("Seven times."))
	sh.run(0, words("eval --task question,already-done"), "pass", "FAIL", "1 of 2")
}
