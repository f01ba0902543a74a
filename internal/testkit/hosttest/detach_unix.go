//go:build unix

package hosttest

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

const nobody = 65534

// detach keeps a command out of reach of Ctrl-C, so that it can clean up. Under
// root, which Gitea refuses, it hands the command and its folder to nobody.
func detach(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() != 0 {
		return nil
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return filepath.WalkDir(cmd.Dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody)) //nolint:gosec // The folder is new, and nothing runs in it yet.
	})
}
