package notify

import (
	"net/http"
	"testing"
	"time"
)

// The example is the one that the Standard Webhooks libraries are tested with.
func TestTheSignatureOfTheStandardsExample(t *testing.T) {
	header := http.Header{}
	err := sign(header, secretPrefix+"MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek", time.Unix(1614265330, 0), []byte(`{"test": 2432232314}`))
	if got := header.Get("Webhook-Signature"); err != nil || got != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" {
		t.Errorf("the signature is %s (%v)", got, err)
	}
}
