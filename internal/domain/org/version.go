package org

import (
	"cmp"
	"slices"

	"flightroom/internal/domain/fault"
)

// Version names one state of a setting. It is empty for a setting that is not
// stored. Versions are random, so that a setting which is removed and made
// again under the same name never has one of its old ones.
type Version string

// NewVersion returns a version that no setting has had.
func NewVersion() Version { return Version(NewID()) }

// Tag spells the version for an ETag or a form. It is never empty.
func (v Version) Tag() string { return cmp.Or(string(v), "none") }

// Versioned is part of every setting.
type Versioned struct {
	Version Version `json:"-"`
}

// VersionTag returns the tag of the setting's version.
func (v Versioned) VersionTag() string { return v.Version.Tag() }

// Seen holds the tags of the versions on which the caller of a write has based
// it. A nil Seen lets the write apply to whatever is stored.
type Seen []string

// ErrStale refuses a write that is based on an earlier version of its setting.
var ErrStale = fault.New(fault.Stale, "Somebody has changed this since you read it, so nothing was saved. Read it again, and make your change to what it holds now.")

// Check returns ErrStale unless the caller has seen the stored version.
func (s Seen) Check(stored Version) error {
	if s != nil && !slices.Contains(s, stored.Tag()) {
		return ErrStale
	}
	return nil
}
