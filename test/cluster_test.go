//go:build unix

package test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/testkit/realpart"
)

// startCluster runs a real API server on loopback. It has no nodes, so no pod runs.
func startCluster(t *testing.T) (helm, kubectl tool) {
	t.Helper()
	helm, folder := newHelm(t), t.TempDir()
	program := func(name string) tool { return tool{t: t, path: realpart.Find(t, name), environ: helm.environ} }
	write := func(name, content string) string {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
		return filepath.Join(folder, name)
	}
	address, clients, peers, token := freeAddress(t), "http://"+freeAddress(t), "http://"+freeAddress(t), rand.Text()
	helm.environ = append(helm.environ, "KUBECONFIG="+write("kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: apps}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %s}}]`, address, token)))
	etcd, apiServer, kubectl := program("etcd"), program("kube-apiserver"), program("kubectl")

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keyFile := write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	_, port, _ := net.SplitHostPort(address)
	storage := etcd.start("--data-dir="+folder+"/etcd", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	storage.until("etcd is ready", func() bool { return strings.Contains(storage.log(), "ready to serve") })
	cluster := apiServer.start("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port, "--cert-dir="+folder,
		"--etcd-servers="+clients, "--endpoint-reconciler-type=none", "--disable-admission-plugins=ServiceAccount",
		"--token-auth-file="+write("tokens", token+",test,1,system:masters\n"),
		"--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile, "--service-account-issuer=https://"+address)
	t.Cleanup(cluster.kill)
	cluster.until("the API server listens", func() bool { return strings.Contains(cluster.log(), "Serving securely") })
	cluster.until("the API server is ready", func() bool {
		_, _, err := kubectl.try("get", "--raw=/readyz")
		return err == nil
	})
	return helm, kubectl
}

func TestChartInstallsAndUpgradesOnAnAPIServer(t *testing.T) {
	t.Parallel()
	helm, kubectl := startCluster(t)
	kubectl.run("create", "namespace", "apps")
	kubectl.run("label", "namespace", "apps", "pod-security.kubernetes.io/warn=restricted")
	kubectl.run("apply", "--filename=testdata/servicemonitors.yaml")
	eventually(t, "the new kind is served", func() bool {
		_, _, err := kubectl.try("get", "servicemonitors")
		return err == nil
	})

	strictly := []string{"apply", "--dry-run=server", "--warnings-as-errors", "--validate=strict", "--filename=-"}
	for _, values := range []string{"--set=replicaCount=1", "--set=repositories.existingClaim=clones,podSecurityContext=null", everything} {
		kubectl.stdin = helm.run("template", "2.checked", chart, values)
		kubectl.run(strictly...)
	}
	kubectl.stdin = strings.Replace(kubectl.stdin, "allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", 1)
	kubectl.fails("PodSecurity", strictly...)

	field := func(object, path string) string {
		return kubectl.run("get", object+"/demo-flightroom", "--output=jsonpath={"+path+"}")
	}
	deployed := func(want map[string]string) {
		t.Helper()
		for path, value := range want {
			if got := field("deployment", ".spec"+path); got != value {
				t.Errorf("%s is %q, want %q", path, got, value)
			}
		}
	}
	const container, volumes = ".template.spec.containers[0]", ".template.spec.volumes"
	if notes := helm.run("install", "demo", chart); !strings.Contains(notes, "kubectl -n apps logs deployment/demo-flightroom") {
		t.Errorf("the notes do not say where the first link is:\n%s", notes)
	}
	claim := field("pvc", ".metadata.uid")
	deployed(map[string]string{
		".replicas": "1", ".strategy.type": "Recreate", container + ".securityContext.readOnlyRootFilesystem": "true",
		container + ".readinessProbe.httpGet.path": "/readyz", container + ".livenessProbe.httpGet.path": "/healthz",
		volumes + "[0].persistentVolumeClaim.claimName": "demo-flightroom", volumes + "[1].emptyDir.sizeLimit": "10Gi",
	})

	helm.run("upgrade", "demo", chart, "--set=image.tag=next,repositories.existingClaim=clones")
	deployed(map[string]string{container + ".image": "flightroom:next", volumes + "[1].persistentVolumeClaim.claimName": "clones"})

	helm.run("upgrade", "demo", chart, everything)
	deployed(map[string]string{".replicas": "2", ".strategy.type": "RollingUpdate"})
	if objects := strings.Fields(kubectl.run("get", "ingress,pdb,networkpolicy,servicemonitor,service", "--output=name")); len(objects) != 6 ||
		!slices.Contains(objects, "service/demo-flightroom-metrics") {
		t.Errorf("with everything there are %v", objects)
	}

	helm.run("rollback", "demo", "1")
	deployed(map[string]string{".replicas": "1", ".strategy.type": "Recreate"})
	helm.run("uninstall", "demo")
	if field("pvc", ".metadata.uid") != claim || field("pvc", ".metadata.deletionTimestamp") != "" {
		t.Error("the volume with the database and the key was not kept")
	}
}
