// Flightroom turns requests in plain words into reviewed changes to git repositories.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"flightroom/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Process{Environ: os.Environ(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
