// Flightroom turns requests in plain words into reviewed changes to git repositories.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"flightroom/internal/frontend/cli"
	"flightroom/internal/server/commands"
)

// leastThreads lets the kernel, which favours a thread that has slept, run a
// short request at once. With one thread for each of few cores, it queues behind the jobs.
const leastThreads = 8

func main() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < leastThreads {
		runtime.GOMAXPROCS(leastThreads)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	dir, _ := os.Getwd()         // without it, no checkout is found
	os.Exit(commands.Run(ctx, os.Args[1:], cli.Process{Environ: os.Environ(), Dir: dir, In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
