// Package config declares every setting once, and checks them all at start.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/caarlos0/env/v11"

	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/outbound"
)

// Config is the server's settings. The tags are also the source of docs/settings.md.
type Config struct {
	Listen       string     `env:"FLIGHTROOM_LISTEN" envDefault:"127.0.0.1:8080" doc:"The address to serve on. The image sets ':8080'."`
	PublicURL    string     `env:"FLIGHTROOM_PUBLIC_URL" shown:"from the listen address" doc:"The address in links, with no path. Cookies are 'Secure' when it is HTTPS."`
	DataDir      string     `env:"FLIGHTROOM_DATA_DIR" shown:"'flightroom' in the user's data folder" doc:"Holds the SQLite file and the generated key. The image sets '/data'."`
	DatabaseURL  org.Secret `env:"DATABASE_URL" shown:"SQLite" doc:"A 'postgres://' address. Needed for more than one replica."`
	SecretKey    org.Secret `env:"FLIGHTROOM_SECRET_KEY" shown:"generated into 'secret.key'" doc:"32 bytes in base64. Encrypts stored tokens and keys. Required with PostgreSQL."`
	NewSecretKey org.Secret `env:"FLIGHTROOM_NEW_SECRET_KEY" doc:"The key that 'admin rotate-key' moves to. A server that has it goes on working through the rotation."`
	HostTokens   ByOrigin   `env:"FLIGHTROOM_HOST_TOKENS" doc:"'ORIGIN=TOKEN' pairs, separated by commas. A connection with no token of its own uses its origin's, which then lives only in memory."`
	AIKeys       ByOrigin   `env:"FLIGHTROOM_AI_KEYS" doc:"The same for models, such as 'https://api.openai.com=KEY'. An AI with no key of its own uses that of its base URL's origin."`
	CAFile       string     `env:"FLIGHTROOM_CA_FILE" doc:"A PEM file of further certificate authorities, for git, host APIs and models alike."`

	RepositoriesFolder string `env:"REPOSITORIES_FOLDER" shown:"'repositories' in the data folder" doc:"The clone cache. Deleting it loses nothing."`
	MaxCloneMB         int64  `env:"REPOSITORIES_MAX_SIZE_MB" envDefault:"500" doc:"A bigger clone is stopped while downloading, refused and deleted."`
	MaxCacheMB         int64  `env:"REPOSITORIES_MAX_TOTAL_MB" envDefault:"20000" doc:"The least used clones are deleted before the cache outgrows this. 0 sets no limit."`
	EvictAfterDays     int    `env:"REPOSITORIES_EVICT_AFTER_DAYS" envDefault:"14" doc:"Clones unused this long are deleted."`

	RateLimit     int        `env:"ASSISTANT_RATE_LIMIT_MAX" envDefault:"20" doc:"Per user and minute. Job requests, follow-ups and Maestro questions share it."`
	MetricsListen string     `env:"FLIGHTROOM_METRICS_LISTEN" shown:"off" doc:"A second address, which serves Prometheus metrics at '/metrics' to anyone who can reach it."`
	LogLevel      slog.Level `env:"FLIGHTROOM_LOG_LEVEL" envDefault:"info" doc:"'debug', 'info', 'warn' or 'error'. Usage lines are 'info'."`
	AuditLog      bool       `env:"FLIGHTROOM_AUDIT_LOG" envDefault:"false" doc:"Also writes each audit entry to the log, at 'info'."`

	Keep   Keep
	SignIn SignIn
}

// Load reads the settings from an environment, given as os.Environ gives it.
// A secret can also come from the file that NAME_FILE names.
func Load(environ []string) (Config, error) {
	values := map[string]string{}
	for name, value := range env.ToMap(environ) {
		value = safetext.Trim(value)
		if value != "" {
			values[name] = value
		}
	}
	for _, s := range settings() {
		if file := values[s.name+"_FILE"]; s.secret && file != "" {
			content, err := os.ReadFile(file)
			if err != nil {
				return Config{}, fmt.Errorf("%s_FILE: %w", s.name, err)
			}
			values[s.name] = safetext.Trim(string(content))
		}
	}
	c, err := env.ParseAsWithOptions[Config](env.Options{Environment: values})
	if bad, ok := errors.AsType[env.ParseError](err); ok {
		if number, isNumber := errors.AsType[*strconv.NumError](bad.Err); isNumber && number.Func != "ParseBool" {
			return Config{}, fmt.Errorf("%s must be a whole number with no unit, not %q", variable(bad.Name), number.Num)
		}
		return Config{}, fmt.Errorf("%s: %w", variable(bad.Name), bad.Err)
	} else if err != nil {
		return Config{}, err
	}
	if c.DataDir == "" {
		c.DataDir = defaultDataDir(values)
	}
	c.RepositoriesFolder = cmp.Or(c.RepositoriesFolder, filepath.Join(c.DataDir, "repositories"))
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	return c, c.check()
}

func (c Config) check() error {
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return fmt.Errorf("FLIGHTROOM_LISTEN must be an address and port, such as 127.0.0.1:8080 or :8080, not %q", c.Listen)
	}
	public, err := url.Parse(c.PublicURL)
	switch {
	case c.PublicURL != "" && (err != nil || !isWeb(public) || public.Path != "" || public.RawQuery != "" || public.User != nil):
		return errors.New("FLIGHTROOM_PUBLIC_URL must be a web address with no path, such as https://flightroom.example.com")
	case c.DataDir == "":
		return errors.New("there is no home folder to keep data in; set FLIGHTROOM_DATA_DIR")
	case c.DatabaseURL != "" && !IsPostgres(string(c.DatabaseURL)):
		return errors.New("DATABASE_URL must start with postgres://; leave it out to use SQLite")
	case c.DatabaseURL != "" && c.SecretKey == "":
		return errors.New("FLIGHTROOM_SECRET_KEY is required with PostgreSQL, the same on every replica; make one with: openssl rand -base64 32")
	case c.MaxCloneMB < 1 || c.MaxCloneMB > 1e9 || c.MaxCacheMB < 0 || c.MaxCacheMB > 1e9:
		return errors.New("REPOSITORIES_MAX_SIZE_MB must be at least 1, and REPOSITORIES_MAX_TOTAL_MB not below 0")
	case c.EvictAfterDays < 1 || c.EvictAfterDays > 36500:
		return errors.New("REPOSITORIES_EVICT_AFTER_DAYS must lie between 1 and 36500")
	case c.RateLimit < 1:
		return errors.New("ASSISTANT_RATE_LIMIT_MAX must be at least 1")
	}
	return errors.Join(c.Keep.check(), c.SignIn.check())
}

// IsPostgres reports whether an address is meant for PostgreSQL.
func IsPostgres(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

// URL returns the public address of a server that listens on the given one.
func (c Config) URL(listening string) string {
	if c.PublicURL != "" {
		return c.PublicURL
	}
	host, port, _ := net.SplitHostPort(listening) // checked by Load, or given by a listener
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func defaultDataDir(values map[string]string) string {
	home := values["HOME"]
	switch {
	case runtime.GOOS == "windows" && values["LOCALAPPDATA"] != "":
		return filepath.Join(values["LOCALAPPDATA"], "flightroom")
	case values["XDG_DATA_HOME"] != "":
		return filepath.Join(values["XDG_DATA_HOME"], "flightroom")
	case home == "":
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Application Support", "flightroom")
	}
	return filepath.Join(home, ".local", "share", "flightroom")
}

// ByOrigin holds tokens or keys by origin.
type ByOrigin map[string]org.Secret

// UnmarshalText reads ORIGIN=TOKEN pairs. Its errors quote nothing, as any part may be a token.
func (h *ByOrigin) UnmarshalText(text []byte) error {
	*h = ByOrigin{}
	for i, pair := range strings.FieldsFunc(string(text), func(r rune) bool { return r == ',' || r == '\n' }) {
		if safetext.Trim(pair) == "" {
			continue
		}
		origin, token, _ := strings.Cut(pair, "=")
		origin = safetext.Trim(origin)
		if !strings.Contains(origin, "://") {
			origin = "https://" + origin
		}
		address, err := url.Parse(origin)
		if err != nil || !isWeb(address) || strings.Trim(address.Path, "/") != "" || safetext.Trim(token) == "" {
			return fmt.Errorf("pair %d is not ORIGIN=TOKEN with an origin that has no path, such as https://github.com=TOKEN", i+1)
		}
		(*h)[outbound.Origin(address)] = org.Secret(safetext.Trim(token))
	}
	return nil
}
