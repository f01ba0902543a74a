// Package vault encrypts the credentials that Flightroom stores.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"

	"flightroom/internal/domain/safetext"
)

const keyBytes = 32

// ErrMalformed reports text that is no key.
var ErrMalformed = errors.New("the secret key must be 32 bytes in base64; make one with: openssl rand -base64 32")

// Vault seals with AES-256-GCM.
type Vault struct{ aead cipher.AEAD }

// New takes a key of 32 bytes in base64.
func New(key string) (*Vault, error) {
	raw, err := base64.StdEncoding.DecodeString(safetext.Trim(key))
	if err != nil || len(raw) != keyBytes {
		return nil, ErrMalformed
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{aead}, err
}

// NewKey returns a fresh key for New.
func NewKey() string {
	raw := make([]byte, keyBytes)
	_, _ = rand.Read(raw) // never fails
	return base64.StdEncoding.EncodeToString(raw)
}

// Seal encrypts text for one owner, so that it cannot be copied to another row.
func (v *Vault) Seal(text, owner string) []byte {
	return v.aead.Seal(nil, nil, []byte(text), []byte(owner)) // this AEAD draws its own nonce
}

// Open reverses Seal.
func (v *Vault) Open(sealed []byte, owner string) (string, error) {
	text, err := v.aead.Open(nil, nil, sealed, []byte(owner))
	if err != nil {
		return "", fmt.Errorf("decrypt a stored secret: %w", err)
	}
	return string(text), nil
}
