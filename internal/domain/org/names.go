package org

import (
	"net/mail"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// CleanLabel returns a typed name as one line, without stray spaces. What says which field it is.
func CleanLabel(what, typed string) (string, error) {
	name := safetext.Line(typed, limits.NameCharacters+1)
	switch {
	case name == "":
		return "", fault.New(fault.Invalid, "The %s is empty.", what)
	case utf8.RuneCountInString(name) > limits.NameCharacters:
		return "", fault.New(fault.Invalid, "The %s is longer than %d characters.", what, limits.NameCharacters)
	}
	return name, nil
}

// CleanName is CleanLabel for a name that also serves as a part of an address.
func CleanName(what, typed string) (string, error) {
	name, err := CleanLabel(what, typed)
	if err == nil && (strings.ContainsAny(name, `/\?#%`) || strings.Trim(name, ".") == "" || strings.ContainsFunc(name, safetext.Hidden)) {
		return "", fault.New(fault.Invalid, `The %s is part of an address, so it cannot hold / \ ? # %% or an invisible character, or be only dots.`, what)
	}
	return name, err
}

// CleanEmail returns an address in lower case, also from "Name <address>".
func CleanEmail(typed string) (string, error) {
	address, err := mail.ParseAddress(safetext.Trim(typed))
	if err != nil || len(address.Address) > 254 || strings.ContainsAny(address.Address, `<> "/`) || strings.ContainsFunc(address.Address, deceives) {
		return "", fault.New(fault.Invalid, "%q is not an email address.", safetext.Line(typed, limits.NameCharacters))
	}
	return strings.ToLower(address.Address), nil
}

// deceives reports a character by which one address could pass for another,
// such as the Kelvin sign, whose lower case is k.
func deceives(r rune) bool {
	return safetext.Hidden(r) || r >= utf8.RuneSelf && unicode.ToLower(r) < utf8.RuneSelf
}

// What git check-ref-format refuses.
var badBranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[/-]|[/.]$|^@$|^HEAD$`)

// CleanBranch returns a branch's short name. Empty stays empty.
func CleanBranch(typed string) (string, error) {
	branch := strings.TrimPrefix(safetext.Trim(typed), "refs/heads/")
	if len(branch) > limits.NameBytes || !utf8.ValidString(branch) || badBranch.MatchString(branch) {
		return "", fault.New(fault.Invalid, "%q is not a name that git allows for a branch.", safetext.Line(typed, limits.NameCharacters))
	}
	return branch, nil
}
