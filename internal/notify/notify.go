// Package notify tells a project's webhook when a job needs somebody, lands or
// fails. A webhook's address is a credential: it reaches no answer, error or log.
package notify

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/outbound"
	"flightroom/internal/store"
)

// Webhook describes a project's webhook and its latest delivery.
type Webhook = store.Webhook

// Hosts are the hosts that webhooks may go to.
type Hosts = store.WebhookHosts

// Service holds the operations.
type Service struct {
	DB        *store.DB
	Client    *http.Client
	Log       *slog.Logger
	PublicURL string
}

// Hosts lists the hosts that webhooks may go to, which at first is none.
// Everybody may read the rules that bind them.
func (s *Service) Hosts(ctx context.Context, actor org.Actor) (Hosts, error) {
	if err := actor.May(org.See, org.Viewer); err != nil {
		return Hosts{}, err
	}
	return s.DB.WebhookHosts(ctx)
}

// SetHosts replaces the allowed hosts, and returns them in one spelling. An
// entry is a host with its port, if unusual, or a pasted address; blank ones are
// dropped. It takes org.Administer.
func (s *Service) SetHosts(ctx context.Context, actor org.Actor, typed []string, seen org.Seen) (Hosts, error) {
	if err := actor.May(org.Administer, ""); err != nil {
		return Hosts{}, err
	}
	hosts, err := cleanHosts(typed)
	if err != nil {
		return Hosts{}, err
	}
	return store.Revise(func() (Hosts, error) {
		stored, err := s.DB.WebhookHosts(ctx)
		if err != nil {
			return Hosts{}, err
		}
		if err := seen.Check(stored.Version); err != nil {
			return Hosts{}, err
		}
		stored.Hosts = hosts
		err = s.DB.Audited(ctx, actor.Did("webhook.hosts", "", "", strings.Join(hosts, ", ")), func(ctx context.Context, tx *store.Tx) error {
			return tx.SaveWebhookHosts(ctx, &stored)
		})
		return stored, err
	})
}

func cleanHosts(typed []string) ([]string, error) {
	hosts := []string{}
	for i, entry := range typed {
		entry = safetext.Trim(entry)
		if entry == "" {
			continue
		}
		if !strings.Contains(entry, "://") {
			entry = "https://" + entry
		}
		_, host, ok := parse(entry)
		if !ok {
			return nil, fault.New(fault.Invalid, "Entry %d is not a host. Give each in full, as in hooks.slack.com or chat.example.com:8443.", i+1)
		}
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
		if len(hosts) > limits.WebhookHosts {
			return nil, fault.New(fault.Invalid, "At most %d hosts can be allowed.", limits.WebhookHosts)
		}
	}
	return hosts, nil
}

// Get returns a project's webhook to whoever sees the project. Having none is a fault.NotFound.
func (s *Service) Get(ctx context.Context, actor org.Actor, projectName string) (Webhook, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.See)
	if err != nil {
		return Webhook{}, err
	}
	hook, err := s.DB.Webhook(ctx, project.ID)
	return described(hook, ""), err
}

// described takes the credentials out of a webhook, but for a secret that has just been made.
func described(hook Webhook, made org.Secret) Webhook {
	hook.Signed = hook.Secret != ""
	hook.NewSecret = string(made)
	hook.URL = ""
	hook.Secret = ""
	return hook
}

// Set gives a project its one webhook, with no network call. One that has no
// signing secret yet gets one, which only this answer shows. It takes org.Manage.
func (s *Service) Set(ctx context.Context, actor org.Actor, projectName, address string, seen org.Seen) (Webhook, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage)
	if err != nil {
		return Webhook{}, err
	}
	hook := Webhook{ProjectID: project.ID, URL: org.Secret(safetext.Trim(address)), SetBy: actor.Email, SetAt: store.Now()}
	if hook.Host, err = s.allowed(ctx, hook.URL); err != nil {
		return Webhook{}, err
	}
	return store.Revise(func() (Webhook, error) {
		stored, err := s.DB.Webhook(ctx, project.ID)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return Webhook{}, err
		}
		if err := seen.Check(stored.Version); err != nil {
			return Webhook{}, err
		}
		var made org.Secret
		if stored.Secret == "" {
			made = newSecret()
		}
		hook.Secret = cmp.Or(stored.Secret, made)
		hook.Version = stored.Version
		err = s.DB.Audited(ctx, actor.Did("webhook.set", project.Name, hook.Host, ""), func(ctx context.Context, tx *store.Tx) error {
			return tx.SaveWebhook(ctx, &hook)
		})
		return described(hook, made), err
	})
}

// Delete removes a project's webhook, if it has one. It takes org.Manage.
func (s *Service) Delete(ctx context.Context, actor org.Actor, projectName string, seen org.Seen) error {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("webhook.delete", project.Name, "", ""), func(ctx context.Context, tx *store.Tx) error {
		return tx.DeleteWebhook(ctx, project.ID, seen)
	})
}

// allowed returns the host of an address that may be posted to now.
func (s *Service) allowed(ctx context.Context, address org.Secret) (string, error) {
	u, host, ok := parse(string(address))
	if !ok {
		return "", fault.New(fault.Invalid, "The webhook's address must be an https:// URL of at most %d bytes, with no user name or space in it. Paste it again.", limits.AddressBytes)
	}
	if u.Scheme != "https" && !outbound.IsLoopback(u) {
		return "", fault.New(fault.Invalid, "The webhook's address must use HTTPS, unless it is on this machine.")
	}
	allowed, err := s.DB.WebhookHosts(ctx)
	if err == nil && !slices.Contains(allowed.Hosts, host) {
		err = fault.New(fault.BlockedByPolicy, "Webhooks may not go to %s. An administrator of the organization can allow that host.", host).Because("host_not_allowed")
	}
	return host, err
}

// Names are held to ASCII, so that the host which is compared is the one that is dialled.
var hostAndPort = regexp.MustCompile(`^([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\])(:\d{1,5})?$`)

// parse returns an HTTP address, and its host in one spelling. It gives no error, as that would quote the address.
func parse(address string) (u *url.URL, host string, ok bool) {
	u, err := url.Parse(address)
	if err != nil || len(address) > limits.AddressBytes || strings.Contains(address, " ") ||
		u.Scheme != "https" && u.Scheme != "http" || u.User != nil || !hostAndPort.MatchString(u.Host) {
		return nil, "", false
	}
	return u, strings.TrimPrefix(outbound.Origin(u), u.Scheme+"://"), true
}
