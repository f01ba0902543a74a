package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDefaultsAndPastedValues(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(keyFile, []byte("\uFEFFthe-key\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load([]string{
		"FLIGHTROOM_DATA_DIR=/data", "FLIGHTROOM_LISTEN= :9000\r", "ASSISTANT_RATE_LIMIT_MAX=", "FLIGHTROOM_SECRET_KEY_FILE=" + keyFile,
		"FLIGHTROOM_HOST_TOKENS= HTTPS://GitHub.com:443/ = first= , git.example.test=second,",
	})
	if err != nil {
		t.Fatal(err)
	}
	if c.URL(c.Listen) != "http://localhost:9000" || c.RateLimit != 20 || c.RepositoriesFolder != filepath.Join("/data", "repositories") || c.SecretKey != "the-key" ||
		c.HostTokens["https://github.com"] != "first=" || c.HostTokens["https://git.example.test"] != "second" {
		t.Errorf("got %+v", c)
	}
	if printed := fmt.Sprintf("%v %+v %#v", c, c, c); strings.Contains(printed, "the-key") || strings.Contains(printed, "second") {
		t.Errorf("a secret shows in %s", printed)
	}
}

func TestABadSettingIsNamedAndNotQuoted(t *testing.T) {
	for _, setting := range []string{
		"FLIGHTROOM_LISTEN=8080", "FLIGHTROOM_PUBLIC_URL=example.test", "FLIGHTROOM_PUBLIC_URL=https://example.test/sub", "DATABASE_URL=mysql://u:canary@h",
		"REPOSITORIES_MAX_SIZE_MB=1GB", "REPOSITORIES_MAX_SIZE_MB=0", "ASSISTANT_RATE_LIMIT_MAX=-1", "FLIGHTROOM_HOST_TOKENS=canary", "FLIGHTROOM_LOG_LEVEL=loud",
		"FLIGHTROOM_TRUSTED_PROXIES=10.0.0.1,canary", "FLIGHTROOM_KEEP_DIFFS_DAYS=-1", "FLIGHTROOM_KEEP_AUDIT_DAYS=30d",
	} {
		name, _, _ := strings.Cut(setting, "=")
		if _, err := Load([]string{"FLIGHTROOM_DATA_DIR=/data", setting}); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s: %v", setting, err)
		}
	}
	if _, err := Load([]string{"FLIGHTROOM_DATA_DIR=/data", "DATABASE_URL=postgres://h/d"}); err == nil || !strings.Contains(err.Error(), "FLIGHTROOM_SECRET_KEY") {
		t.Errorf("PostgreSQL without a key: %v", err)
	}
}

func TestTheReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../../docs/settings.md")
	if err != nil || !strings.Contains(strings.ReplaceAll(string(page), "\r\n", "\n"), Reference()) {
		t.Errorf("docs/settings.md (%v) should hold:\n%s", err, Reference())
	}
}
