package realpart

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// FreeAddress returns a loopback address for a program that cannot be told to choose a port itself.
// The port lies below those that the system hands out, so no test's server takes it while that program starts.
func FreeAddress() (address *net.TCPAddr, err error) {
	const lowest, count, tries = 10000, 10000, 20
	for range tries {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: lowest + rand.N(count)} //nolint:gosec // Chance only keeps test binaries apart.
		var listener net.Listener
		if listener, err = net.ListenTCP("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return nil, fmt.Errorf("find a free port: %w", err)
}
