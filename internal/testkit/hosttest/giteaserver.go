package hosttest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"flightroom/internal/testkit/realpart"
)

const giteaAdmin = "reviewer"

var giteaPassword = sync.OnceValue(rand.Text)

// Passwords are hashed as cheaply as Gitea allows, since every request of the administrator checks one.
const giteaSettings = `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
PUBLIC_URL_DETECTION = auto
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$32
[api]
MAX_RESPONSE_ITEMS = %[3]d
[oauth2]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[mirror]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Warn
`

// giteaScript runs Gitea until its own input closes, which happens however the
// test binary ends, and then removes the folder.
const giteaScript = `
trap 'kill -9 $server; wait; rm -rf "$HOME"' EXIT
"$0" migrate && "$0" admin user create --admin --username "$1" --password "$2" --email "$1@example.test" --must-change-password=false || { touch failed; read _; exit; }
"$0" web </dev/null &
server=$!
read _
`

var shared struct {
	once sync.Once
	url  *url.URL
	err  error
	// lifeline is the script's input. It is kept so that it is never collected and closed.
	lifeline io.Closer
}

func sharedGitea(program string) (*url.URL, error) {
	shared.once.Do(func() { shared.url, shared.err = startGitea(program) })
	return shared.url, shared.err
}

func startGitea(program string) (*url.URL, error) {
	address, err := realpart.FreeAddress()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "flightroom-gitea-")
	if err != nil {
		return nil, err
	}
	settings, log := filepath.Join(dir, "custom", "conf", "app.ini"), filepath.Join(dir, "log.txt")
	cmd := exec.CommandContext(context.Background(), "sh", "-c", "exec >log.txt 2>&1"+giteaScript, program, giteaAdmin, giteaPassword())
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GITEA_WORK_DIR=" + dir, "GOGC=400"}
	err = errors.Join(
		os.MkdirAll(filepath.Dir(settings), 0o700),
		os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, dir, address.Port, pageSize), 0o600),
		detach(cmd),
	)
	if err == nil {
		shared.lifeline, err = cmd.StdinPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	server := &url.URL{Scheme: "http", Host: address.String()}
	// Waiting ends early if the script gave up.
	_ = eventually(func() error {
		err = rest{base: server.String()}.try(http.MethodGet, "/api/healthz", nil, nil)
		if _, missing := os.Stat(filepath.Join(dir, "failed")); missing == nil {
			return nil
		}
		return err
	})
	if err != nil {
		output, _ := os.ReadFile(log)
		return nil, fmt.Errorf("start gitea: %w\n%s", err, output)
	}
	return server, nil
}
