package patch

import (
	"testing"

	"flightroom/internal/domain/change"
)

func TestAGroupIgnoresPathsButNotWhichFileGetsWhichLines(t *testing.T) {
	key := func(first, second, inFirst, inSecond string) string {
		return GroupKey(change.Files{
			{Path: first, New: change.Version{Mode: change.Regular, Hash: inFirst, Content: []byte(inFirst)}},
			{Path: second, New: change.Version{Mode: change.Regular, Hash: inSecond, Content: []byte(inSecond)}},
		})
	}
	usual := key("dev.txt", "prod.txt", "debug on\n", "debug off\n")
	if key("app/dev.txt", "app/prod.txt", "debug on\n", "debug off\n") != usual {
		t.Error("another folder makes another group")
	}
	if key("dev.txt", "prod.txt", "debug off\n", "debug on\n") == usual {
		t.Error("the opposite change is in the same group")
	}
}
