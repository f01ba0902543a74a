package org

import (
	"cmp"

	"flightroom/internal/domain/safetext"
)

// CISecrets says whether the CI that a push starts may be handed secrets.
type CISecrets string

// What an administrator can say about a repository's CI.
const (
	// CISecretsAuto has the CI configuration read before each push.
	CISecretsAuto CISecrets = "auto"
	// CISecretsNone vouches that unprotected branches get no secrets.
	CISecretsNone CISecrets = "none"
	// CISecretsPresent says that they do, whatever the repository's files show.
	CISecretsPresent CISecrets = "present"
)

// CleanCISecrets returns the value that was typed. Empty stays empty.
func CleanCISecrets(typed CISecrets) (CISecrets, error) {
	if safetext.Word(typed) == "" {
		return "", nil
	}
	return safetext.OneOf("setting ci_secrets", typed, CISecretsAuto, CISecretsNone, CISecretsPresent)
}

// CISecretsInForce returns the repository's own setting, or else its connection's. It is never empty.
func (r Repository) CISecretsInForce() CISecrets {
	return cmp.Or(r.CISecrets, r.ConnectionCISecrets, CISecretsAuto)
}
