package memory

import (
	"context"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"flightroom/internal/limits"
)

// Limit is the memory that the process should stay within: GOMEMLIMIT, or else
// its container's limit, or else limits.DefaultMemory.
var Limit = sync.OnceValue(func() int64 {
	if set := debug.SetMemoryLimit(-1); set != math.MaxInt64 {
		return set
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		return int64(container)
	}
	return limits.DefaultMemory
})

// Collect has garbage collected early enough to stay within Limit, until ctx is
// done. The rest of Limit is for the program's code and SQLite. If what is in
// use needs more, the mark moves up, since collecting without pause frees nothing.
func Collect(ctx context.Context) {
	mark := Limit() * 5 / 8
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for ticks := time.Tick(time.Second); ; {
		metrics.Read(live)
		debug.SetMemoryLimit(max(mark, int64(live[0].Value.Uint64())*4/3))
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
