package org

import (
	"net/mail"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/plain"
)

// CleanLabel returns a typed name without stray spaces. What says which field it is.
func CleanLabel(what, typed string) (string, error) {
	name := plain.Trim(typed)
	switch {
	case name == "":
		return "", fault.New(fault.Invalid, "The %s is empty.", what)
	case utf8.RuneCountInString(name) > limits.NameCharacters:
		return "", fault.New(fault.Invalid, "The %s is longer than %d characters.", what, limits.NameCharacters)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }):
		return "", fault.New(fault.Invalid, "The %s holds a control character or a line break.", what)
	}
	return name, nil
}

// CleanName is CleanLabel for a name that also serves as a part of an address.
func CleanName(what, typed string) (string, error) {
	name, err := CleanLabel(what, typed)
	if err == nil && (strings.ContainsAny(name, `/\?#%`) || strings.Trim(name, ".") == "") {
		return "", fault.New(fault.Invalid, `The %s is part of an address, so it cannot hold / \ ? # or %%, or be only dots.`, what)
	}
	return name, err
}

// CleanEmail returns an address in lower case, also from "Name <address>".
func CleanEmail(typed string) (string, error) {
	address, err := mail.ParseAddress(plain.Trim(typed))
	if err != nil || len(address.Address) > 254 || strings.ContainsAny(address.Address, `<> "/`) {
		return "", fault.New(fault.Invalid, "%q is not an email address.", plain.Line(typed, limits.NameCharacters))
	}
	return strings.ToLower(address.Address), nil
}

// What git check-ref-format refuses.
var badBranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[/-]|[/.]$|^@$|^HEAD$`)

// CleanBranch returns a branch's short name. Empty stays empty.
func CleanBranch(typed string) (string, error) {
	branch := strings.TrimPrefix(plain.Trim(typed), "refs/heads/")
	if len(branch) > limits.NameBytes || !utf8.ValidString(branch) || badBranch.MatchString(branch) {
		return "", fault.New(fault.Invalid, "%q is not a name that git allows for a branch.", plain.Line(typed, limits.NameCharacters))
	}
	return branch, nil
}
