package outbound

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"syscall"
	"testing"
)

func TestTroublesAreToldApart(t *testing.T) {
	refused := os.NewSyscallError("connect", syscall.ECONNREFUSED)
	for cause, want := range map[error]Trouble{
		&net.OpError{Op: "dial", Err: refused}:                         Refused,
		&net.OpError{Op: "proxyconnect", Err: refused}:                 Unreached,
		&net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}: UnknownName,
		context.DeadlineExceeded:                                       Silent,
		fmt.Errorf("read: %w", io.EOF):                                 HungUp,
		http.ErrSchemeMismatch:                                         NotHTTPS,
	} {
		if got := TroubleOf(&url.Error{Op: "Post", Err: cause}); got != want {
			t.Errorf("%v: %s", cause, got.Explain("it"))
		}
	}
}
