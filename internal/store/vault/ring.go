package vault

import "sync/atomic"

// Ring is the key in use, and a way to find the one that a rotation has put in its place.
type Ring struct {
	inUse  atomic.Pointer[Vault]
	spares func() []*Vault
}

// NewRing starts with one key. Spares, which may be nil, is asked whenever that fails to open something.
func NewRing(first *Vault, spares func() []*Vault) *Ring {
	r := &Ring{spares: spares}
	r.inUse.Store(first)
	return r
}

// InUse returns the key that last opened something.
func (r *Ring) InUse() *Vault { return r.inUse.Load() }

// Open is Vault.Open with whichever key fits. That key is in use from then on.
func (r *Ring) Open(sealed []byte, owner string) (string, error) {
	text, err := r.InUse().Open(sealed, owner)
	if err == nil || r.spares == nil {
		return text, err
	}
	for _, spare := range r.spares() {
		if text, err := spare.Open(sealed, owner); err == nil {
			r.inUse.Store(spare)
			return text, nil
		}
	}
	return "", err
}
