package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"syscall"
)

// Trouble is why a request got no answer. Each kind has a different remedy.
type Trouble int

// The kinds of trouble.
const (
	Unreached Trouble = iota
	UnknownName
	Refused
	Untrusted
	NotHTTPS
	Silent
	HungUp
)

// TroubleOf sorts an error of http.Client.Do.
func TroubleOf(err error) Trouble {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, inLookup := errors.AsType[*net.DNSError](err)
	operation, inOperation := errors.AsType[*net.OpError](err)
	switch {
	case untrusted:
		return Untrusted
	case inLookup && lookup.IsNotFound:
		return UnknownName
	case inOperation && operation.Op == "proxyconnect":
		return Unreached
	case errors.Is(err, syscall.ECONNREFUSED):
		return Refused
	case inOperation && operation.Op == "dial":
		return Unreached
	case errors.Is(err, http.ErrSchemeMismatch):
		return NotHTTPS
	case errors.Is(err, context.DeadlineExceeded):
		return Silent
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET):
		return HungUp
	}
	return Unreached
}

var troubles = map[Trouble]string{
	Unreached:   " could not be reached. Check the address, and the server's network and proxy.",
	UnknownName: " has an address whose name does not exist. Check its spelling.",
	Refused:     " refused the connection: nothing listens at that address and port. Check both, and that it is running.",
	Untrusted:   " has a certificate that is not trusted. Check the address, or name its authority in FLIGHTROOM_CA_FILE.",
	NotHTTPS:    " speaks plain HTTP at an address that starts with https://. Check the address and its port.",
	Silent:      " sent no answer in time. It may be starting or overloaded, or a firewall may drop the connection.",
	HungUp:      " closed the connection without an answer. Check it, and any proxy on the way.",
}

// Explain says what happened to a request to somebody, and what to do. It quotes nothing of the request.
func (t Trouble) Explain(who string) string { return who + troubles[t] }
