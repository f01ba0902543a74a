package api

import (
	"errors"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"

	"flightroom/internal/domain/fault"
	"flightroom/internal/watch/hooks"
)

// MountHooks adds the address to which hosts deliver their webhooks. It lies outside Prefix, as a host has no API token.
func MountHooks(e *echo.Echo, receiver *hooks.Service) {
	e.POST("/hooks/:connection", func(c echo.Context) error {
		r := c.Request()
		body, err := io.ReadAll(r.Body) // The server bounds every body.
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return TooLarge()
		}
		if err != nil {
			return fault.New(fault.Invalid, "The delivery broke off. Send it again.")
		}
		outcome, err := receiver.Receive(r.Context(), c.Param("connection"), r.Header, body)
		if err != nil {
			return err
		}
		// Hosts show the answer beside the delivery, which is where people look for why nothing happened.
		return c.JSON(http.StatusAccepted, struct {
			Outcome string `json:"outcome"`
		}{outcome})
	})
}
