//go:build linux

package test

import (
	"debug/elf"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"flightroom/internal/server"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/realpart"
	"flightroom/internal/testkit/servertest"
)

// buildImage builds the Dockerfile around the tests' binary, and returns a container of it.
func buildImage(t *testing.T) (buildah tool, container string) {
	t.Helper()
	storage, context := t.TempDir(), t.TempDir()
	buildah = tool{t: t, path: realpart.Find(t, "buildah"), args: []string{"--storage-driver=vfs", "--root=" + storage + "/root", "--runroot=" + storage + "/run"}}
	if os.Geteuid() != 0 {
		realpart.Missing(t, "looking inside the image takes root")
	}
	for to, from := range map[string]string{
		"Dockerfile": "../Dockerfile", ".dockerignore": "../.dockerignore",
		"prebuilt/" + runtime.GOARCH + "/flightroom": binary(t), "prebuilt/ca-certificates.crt": "/etc/ssl/certs/ca-certificates.crt",
	} {
		content, err := os.ReadFile(from)
		must(t, err)
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(context, to)), 0o755))
		must(t, os.WriteFile(filepath.Join(context, to), content, 0o755))
	}
	buildah.run("build", "--isolation=chroot", "--pull-never", "--format=docker", "--build-arg=FILES=prebuilt", "--tag=flightroom", context)
	return buildah, strings.TrimSpace(buildah.run("from", "--pull-never", "flightroom"))
}

func TestImageRunsAJob(t *testing.T) {
	t.Parallel()
	buildah, container := buildImage(t)
	root := strings.TrimSpace(buildah.run("mount", container))
	var files []string
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	if want := []string{"etc/ssl/certs/ca-certificates.crt", "usr/local/bin/flightroom"}; !slices.Equal(files, want) {
		t.Errorf("the image holds %v, want only %v", files, want)
	}
	program, err := elf.Open(filepath.Join(root, "usr/local/bin/flightroom"))
	must(t, err)
	defer program.Close()
	if program.Section(".interp") != nil {
		t.Error("the binary is not static")
	}

	var image struct {
		Docker struct {
			Config struct {
				Entrypoint, Cmd, Env []string
				Volumes              map[string]struct{}
				Healthcheck          struct{ Test []string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(buildah.run("inspect", "--type=image", "flightroom")), &image))
	config := image.Docker.Config
	if _, there := config.Volumes["/data"]; !there || !slices.Contains(config.Env, "FLIGHTROOM_LISTEN=:8080") {
		t.Errorf("the image's settings: %+v", config)
	}

	inside := buildah
	inside.args = slices.Concat(buildah.args, []string{"run", "--isolation=chroot", "--env=FLIGHTROOM_LISTEN=" + freeAddress(t), container, "--"})
	healthcheck := config.Healthcheck.Test[1:]
	inside.fails("does not answer", healthcheck...)

	s := newSite(t)
	r := s.attach(inside.start(slices.Concat(config.Entrypoint, config.Cmd)...))
	inside.run(healthcheck...)
	inside.run("flightroom", "admin", "create-user", "--email", servertest.OwnerEmail, "--name", "Owner", "--role", "owner")
	r.Token = strings.TrimSpace(inside.run("flightroom", "admin", "create-token", "--email", servertest.OwnerEmail))
	s.furnish(r)
	tip := s.repo.Tip("main")
	s.requireOneCommit(r.Act(s.propose(r), "apply", nil), tip)

	volumes, _ := filepath.Glob(filepath.Join(root, "../../../vfs-containers/*/userdata/buildah-volumes/*"))
	if len(volumes) != 1 {
		t.Fatalf("the container has the volumes %v", volumes)
	}
	for _, made := range []string{server.DatabaseFile, server.KeyFile, "repositories"} {
		if uid := owner(t, filepath.Join(volumes[0], made)); uid != 65532 {
			t.Errorf("/data/%s belongs to user %d", made, uid)
		}
	}
	if backup := inside.run("flightroom", "admin", "backup", "-"); !strings.HasPrefix(backup, "SQLite format 3") {
		t.Errorf("the backup starts with %.20q", backup)
	}
}

func owner(t *testing.T, path string) int {
	t.Helper()
	var stat syscall.Stat_t
	must(t, syscall.Stat(path, &stat))
	return int(stat.Uid)
}

// furnish gives a server with a database of its own the site's project, host and model.
func (s *site) furnish(r replica) {
	s.t.Helper()
	ai := s.model.Endpoint()
	r.OK("POST /projects", servertest.Body{"name": servertest.Project})
	r.OK("POST /connections", servertest.Body{"name": "host", "provider": "git", "url": s.git.URL, "token": gittest.Token})
	r.OK("POST /ais", servertest.Body{"name": "ai", "provider": ai.Provider, "base_url": ai.BaseURL, "api_key": ai.Key, "model": ai.Model})
	r.OK("POST /projects/"+servertest.Project+"/repositories", servertest.Body{"connection": "host", "url": s.repo.URL})
}
