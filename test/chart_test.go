//go:build unix

package test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"flightroom/internal/server/config"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/realpart"
)

const (
	chart      = "../charts/flightroom"
	everything = "--values=testdata/everything.yaml"
	postgres   = "postgresql.existingSecret=database,secretKey.existingSecret=keys,"
)

// newHelm has a home of its own, so it knows of no cluster.
func newHelm(t *testing.T) tool {
	t.Helper()
	return tool{t: t, path: realpart.Find(t, "helm"), environ: []string{"HOME=" + t.TempDir()}}
}

// pod is what the tests read of the Deployment's template.
type pod struct {
	Containers []struct {
		Image string
		Env   []struct{ Name, Value string }
	}
	Volumes []struct {
		Name      string
		Projected struct {
			Sources []struct {
				Secret struct{ Items []struct{ Path string } }
			}
		}
	}
}

func renderPod(t *testing.T, args ...string) pod {
	t.Helper()
	var deployment struct {
		Spec struct{ Template struct{ Spec pod } }
	}
	rendered := newHelm(t).run(append([]string{"template", "demo", chart, "--show-only=templates/deployment.yaml"}, args...)...)
	must(t, yaml.Unmarshal([]byte(rendered), &deployment))
	return deployment.Spec.Template.Spec
}

// load reads the pod's settings as the server would, with its Secrets mounted.
func (p pod) load(t *testing.T) config.Config {
	t.Helper()
	mounted := t.TempDir()
	contents := map[string]string{
		"DATABASE_URL": "postgres://db.example.test/flightroom", "FLIGHTROOM_SECRET_KEY": vault.NewKey(),
		"FLIGHTROOM_HOST_TOKENS": "https://git.example.test=token", "FLIGHTROOM_OIDC_CLIENT_SECRET": "secret",
		"FLIGHTROOM_AI_KEYS": "https://models.example.test=key",
	}
	for _, volume := range p.Volumes {
		for _, source := range volume.Projected.Sources {
			name := source.Secret.Items[0].Path
			must(t, os.WriteFile(filepath.Join(mounted, name), []byte(contents[name]+"\n"), 0o600))
		}
	}
	environ := []string{"FLIGHTROOM_DATA_DIR=/data"}
	for _, env := range p.Containers[0].Env {
		if !strings.HasSuffix(env.Name, "_PROXY") && !strings.Contains(config.Reference(), env.Name+"`") {
			t.Errorf("the server has no setting %s", env.Name)
		}
		environ = append(environ, env.Name+"="+strings.Replace(env.Value, "/secrets", mounted, 1))
	}
	c, err := config.Load(environ)
	must(t, err)
	return c
}

func TestChartGivesSettingsThatTheServerTakes(t *testing.T) {
	t.Parallel()
	if c := renderPod(t).load(t); c.DatabaseURL != "" || c.SecretKey != "" || c.MetricsListen != "" || c.RepositoriesFolder != "/repositories" {
		t.Errorf("by default: %+v", c)
	}
	c := renderPod(t, everything).load(t)
	if c.PublicURL != "https://flightroom.example.test" || c.MaxCloneMB != 1e6 || c.RateLimit != 50 || c.SignIn.ClientID != "1234567890" ||
		len(c.HostTokens) != 1 || len(c.AIKeys) != 1 || !c.AuditLog || len(c.SignIn.Proxies) != 2 ||
		slices.Contains([]string{string(c.DatabaseURL), string(c.SecretKey), string(c.SignIn.ClientSecret), c.CAFile, c.MetricsListen}, "") {
		t.Errorf("with everything: %+v", c)
	}
}

func TestChartKeepsTheCacheBelowItsVolume(t *testing.T) {
	t.Parallel()
	for size, want := range map[string]int64{"10Gi": 8192, "1.5Gi": 1228, "10G": 7629, "625Mi": 500, "2Ti": 1677721} {
		if got := renderPod(t, "--set=repositories.sizeLimit="+size).load(t).MaxCacheMB; got != want {
			t.Errorf("%s: the cache gets %d MB, want %d", size, got, want)
		}
	}
}

// Rendering sees no cluster under GitOps, so a key that it made would change each time.
func TestChartTakesAnImageAsPeoplePasteIt(t *testing.T) {
	for typed, want := range map[string]string{"a.test:5000/b": "a.test:5000/b:v2", "b:1.2": "b:1.2", "a.test/b@sha256:00": "a.test/b@sha256:00"} {
		if got := renderPod(t, "--set=image.tag=v2,image.repository="+typed).Containers[0].Image; got != want {
			t.Errorf("%s gave %s", typed, got)
		}
	}
}

func TestChartCanBeExtendedWithoutAFork(t *testing.T) {
	t.Parallel()
	const values = "--values=testdata/extended.yaml"
	helm := newHelm(t)
	helm.run("lint", "--strict", chart, values)
	rendered := helm.run("template", "demo", chart, values)
	for _, part := range []string{
		"kind: ServiceAccount", `serviceAccountName: "demo-changes"`, `priorityClassName: "high"`, `"tier":"2"`, "configMapRef", "mountPath: /socket",
		`"name":"prepare"`, `"app.kubernetes.io/name":"changes"}},"maxSkew":1,"topologyKey":"zone"`, "demo-map", "demo-text",
		`"kubernetes.io/metadata.name":"monitoring"`, `flightroom_ai_failing{namespace="default",service="demo-changes-metrics"}`, "{{ $labels.ai }}",
	} {
		if !strings.Contains(rendered, part) {
			t.Errorf("%s is missing", part)
		}
	}
	if pod := renderPod(t, values); len(pod.Containers) != 2 || len(pod.Volumes) != 3 {
		t.Errorf("%+v", pod)
	}
}

func TestChartNeverMakesASecret(t *testing.T) {
	t.Parallel()
	helm := newHelm(t)
	for _, values := range []string{"--set=replicaCount=1", everything} {
		helm.run("lint", "--strict", chart, values)
		install, upgrade := helm.run("template", "demo", chart, values), helm.run("template", "demo", chart, values, "--is-upgrade")
		if install != upgrade || strings.Contains(install, "kind: Secret") {
			t.Errorf("%s renders a Secret, or differs from one time to the next", values)
		}
	}
}

func TestChartRefusesWhatCannotWorkAndNamesTheFix(t *testing.T) {
	t.Parallel()
	helm := newHelm(t)
	for _, c := range []struct{ values, words string }{
		{"replicaCount=2", "Set postgresql.existingSecret"},
		{postgres + "replicaCount=2,repositories.existingClaim=clones", "Clear repositories.existingClaim"},
		{"postgresql.existingSecret=database", "set secretKey.existingSecret"},
		{"persistence.existingClaim=one,repositories.existingClaim=one", "a claim of its own"},
		{"repositories.sizeLimit=624Mi", "Raise repositories.sizeLimit"},
		{"ingress.enabled=true", "Set ingress.host"},
		{"oidc.issuer=https://sso.example.test", "oidc.clientID"},
		{"metrics.serviceMonitor.enabled=true", "Set metrics.enabled"},
		{"extraEnv[0].name=REPOSITORIES_MAX_TOTAL_MB", "Take it out of extraEnv"},
		{postgres + "extraEnv[0].name=FLIGHTROOM_SECRET_KEY", "Take it out of extraEnv"},
		{"repositories.sizeLimit=10GB", "sizeLimit"},
		{"metrics.rules.enabled=true", "Set metrics.enabled"},
		{"extraVolumes[0].name=data", "another name"},
		{`podLabels.app\.kubernetes\.io/name=x`, "Take it out of commonLabels"},
		{"service.port=99999", "port"},
		{"publicURL=https://example.test/flightroom", "publicURL"},
		{"replicas=2", "replicas"},
	} {
		helm.fails(c.words, "template", "demo", chart, "--set="+c.values)
	}
}
