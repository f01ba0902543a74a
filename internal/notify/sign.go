package notify

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
)

// Secrets and signatures are spelled as in https://www.standardwebhooks.com.
const secretPrefix = "whsec_"

func newSecret() org.Secret {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	return org.Secret(secretPrefix + base64.StdEncoding.EncodeToString(key))
}

// sign sets a message's headers. A webhook from before signing has no secret, and so gets no signature.
func sign(header http.Header, secret org.Secret, id string, at time.Time, body []byte) error {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	if secret == "" {
		return nil
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(string(secret), secretPrefix))
	if err != nil {
		return fmt.Errorf("read the webhook's secret: %w", err)
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "." + string(body)))
	header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return nil
}

// RenewSecret gives a project's webhook a new secret, which only this answer shows. It takes org.Manage.
func (s *Service) RenewSecret(ctx context.Context, actor org.Actor, projectName string, seen org.Seen) (Webhook, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage)
	if err != nil {
		return Webhook{}, err
	}
	return store.Revise(func() (Webhook, error) {
		hook, err := s.DB.Webhook(ctx, project.ID)
		if err != nil {
			return Webhook{}, err
		}
		if err := seen.Check(hook.Version); err != nil {
			return Webhook{}, err
		}
		hook.Secret = newSecret()
		err = s.DB.Audited(ctx, actor.Did("webhook.secret", project.Name, hook.Host, ""), func(ctx context.Context, tx *store.Tx) error {
			return tx.SaveWebhook(ctx, &hook)
		})
		return described(hook, hook.Secret), err
	})
}
