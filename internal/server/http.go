package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/labstack/echo/v4"

	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/api"
	"flightroom/internal/limits"
	"flightroom/internal/server/config"
	"flightroom/internal/store"
)

// draining is how long requests get to finish at shutdown.
const draining = 15 * time.Second

func (s *Server) newRouter() *echo.Echo {
	e := echo.New()
	e.HTTPErrorHandler = s.answerError
	e.IPExtractor = clientAddress(s.config.SignIn.Proxies)
	e.Pre(s.bound)
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", s.readyz)
	return e
}

// readyz answers anybody, so it gives only the kind of a failure.
func (s *Server) readyz(c echo.Context) error {
	ctx, cancel := context.WithTimeout(c.Request().Context(), 2*time.Second)
	defer cancel()
	switch err := s.DB.Ready(ctx); {
	case err == nil:
		return c.String(http.StatusOK, "ok\n")
	case errors.Is(err, store.ErrWrongKey):
		return c.String(http.StatusServiceUnavailable, "the secret key has been changed; restart with the new one\n")
	case errors.Is(err, fault.ErrDiskFull):
		return c.String(http.StatusServiceUnavailable, "the database's disk is full\n")
	}
	return c.String(http.StatusServiceUnavailable, "the database does not answer, or takes no writes\n")
}

// clientAddress believes X-Forwarded-For only from the named proxies, since anybody can make it up.
func clientAddress(proxies config.Networks) echo.IPExtractor {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(proxy))
	}
	return echo.ExtractIPFromXFFHeader(trust...)
}

// bound gives every route its body and time limits, and survives its panics.
func (s *Server) bound(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so too.
				panic(cause)
			} else if cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		r := c.Request()
		c.Response().Header().Set("X-Content-Type-Options", "nosniff")
		if r.ContentLength > limits.BodyBytes {
			return api.TooLarge()
		}
		r.Body = http.MaxBytesReader(c.Response(), r.Body, limits.BodyBytes)
		// Echo would leave parameters escaped. No name of ours holds a slash.
		r.URL.RawPath = ""
		ctx, cancel := context.WithTimeout(r.Context(), limits.RequestTime)
		defer cancel()
		ctx, end := s.requestMemory.Open(ctx)
		defer end()
		c.SetRequest(r.WithContext(ctx))
		return next(c)
	}
}

func (s *Server) answerError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok && routing.Code < http.StatusInternalServerError {
		err = fault.New(fault.NotFound, "There is nothing at this address for %s.", c.Request().Method)
	}
	_ = api.WriteProblem(c, fault.Public(s.log, err)) // the client has gone
}

func (s *Server) serveHTTP(ctx context.Context) error {
	// A stream would hold up shutdown. Its reader resumes on another replica.
	defer context.AfterFunc(ctx, s.Jobs.EndStreams)()
	return serve(ctx, s.listener, s.echo, s.log)
}

// serve answers on a listener until ctx is done and the requests under way are over.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		WriteTimeout: limits.RequestTime + 30*time.Second, MaxHeaderBytes: 64 * limits.KiB,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), draining)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}
