//go:build !unix

package hosttest

import (
	"errors"
	"os/exec"
)

func detach(*exec.Cmd) error { return errors.New("the tests start Gitea only on Unix") }
