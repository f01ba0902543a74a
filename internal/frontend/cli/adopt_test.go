package cli

import (
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

func TestAdoptAndApplyShowWhatTheyTake(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo, sh := s.Repo("app", gittest.Files{"a.txt": "one\n"}), shellOn(t, s)
	job := s.Ask(change.Proposed, servertest.Write("b.json", "{\n"), servertest.Finish())
	sh.run(0, words("adopt "+job.ID), "Nobody else")
	theirs := repo.Commit(job.Proposals[0].Branch, gittest.Files{"yarn.lock": "locked\n"})
	sh.run(0, words("adopt --dry-run "+job.ID), theirs[:10], "+locked")
	sh.run(1, words("apply "+job.ID), "Adopt their commits")
	sh.run(0, words("adopt "+job.ID), "+locked")
	sh.run(1, words("apply "+job.ID), "+locked", "--accept syntax_error")
	sh.run(0, words("apply --accept syntax_error "+job.ID), "+locked")
	if repo.Read("main", "yarn.lock") != "locked\n" {
		t.Error("the lockfile has not landed")
	}
}
