package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"flightroom/internal/server/metrics"
)

// mountMetrics serves metrics on an address of their own, so that publishing
// the console never publishes them. Without that address nothing is counted.
func (s *Server) mountMetrics() {
	if s.config.MetricsListen == "" {
		return
	}
	counted := metrics.New(s.DB, s.models.Health, s.cache.Stats)
	counted.ShowHosts(s.Admin.Remotes.Budgets)
	s.echo.Use(func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			response := c.Response()
			began := time.Now()
			response.Before(func() { counted.Responded(c.Request().URL.Path, response.Status, time.Since(began)) })
			return next(c)
		}
	})
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", counted.Handler(s.log))
	s.tasks = append(s.tasks, func(ctx context.Context) error {
		listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", s.config.MetricsListen)
		if err != nil {
			return fmt.Errorf("%w; set FLIGHTROOM_METRICS_LISTEN to a free address and port, such as 127.0.0.1:9090", err)
		}
		s.log.Info("serving_metrics", "listen", listener.Addr().String())
		return serve(ctx, listener, routes, s.log)
	})
}
