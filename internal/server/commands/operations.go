package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flightroom/internal/frontend/cli"
	"flightroom/internal/limits"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
)

func (p process) backup() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Copy the SQLite database to a new file, or with - to standard output", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := config.Load(p.Environ)
			if err != nil {
				return err
			}
			target := args[0]
			if target == "-" {
				target = "standard output"
				err = p.streamBackup(cmd.Context(), c)
			} else {
				err = server.Backup(cmd.Context(), c, target)
			}
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists, and a backup never overwrites; choose another name", target)
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(p.Err, "Wrote the backup to %s.\nKeep the secret key (%s) too, in another place: the backup cannot be restored without it.\n", target, server.KeyPlace(c))
			return nil
		},
	}
}

// streamBackup serves the image, which has no tar for kubectl cp to call, and
// no folder to write in but the data folder.
func (p process) streamBackup(ctx context.Context, c config.Config) error {
	if cli.IsTerminal(p.Out) {
		return errors.New("a terminal would garble the backup; redirect it to a file, and leave -t out of docker exec or kubectl exec")
	}
	draft := filepath.Join(c.DataDir, fmt.Sprintf("backup-%d.tmp", time.Now().UnixNano()))
	if err := server.Backup(ctx, c, draft); err != nil {
		return err
	}
	file, err := os.Open(draft)
	// A reader that hangs up ends the process, so the name goes first. Windows refuses that until the file is closed.
	_ = os.Remove(draft)
	defer os.Remove(draft)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(p.Out, file)
	return err
}

func (p process) healthcheck() *cobra.Command {
	return &cobra.Command{
		Use: "healthcheck", Short: "Exit with 0 if the server on this machine is ready", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load(p.Environ)
			if err != nil {
				return err
			}
			host, port, _ := net.SplitHostPort(c.Listen) // checked by Load
			if host == "" || net.ParseIP(host).IsUnspecified() {
				host = "127.0.0.1"
			}
			request, err := http.NewRequestWithContext(cmd.Context(), http.MethodGet, "http://"+net.JoinHostPort(host, port)+"/readyz", nil)
			if err != nil {
				return err
			}
			// A transport of its own asks no proxy.
			direct := http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
			response, err := direct.Do(request)
			if err != nil {
				return fmt.Errorf("the server does not answer on FLIGHTROOM_LISTEN: %w", err)
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				reason, _ := io.ReadAll(io.LimitReader(response.Body, limits.KiB)) // the status says enough
				return fmt.Errorf("the server is not ready (%s): %s", response.Status, strings.TrimSpace(string(reason)))
			}
			fmt.Fprintln(p.Out, "ok")
			return nil
		},
	}
}
