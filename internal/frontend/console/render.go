package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzhttp"
	"github.com/labstack/echo/v4"

	"flightroom/internal/domain/fault"
)

//go:embed templates static
var embedded embed.FS

// assetFolder changes with the assets, so that browsers may keep them for good.
var assetFolder = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(embedded, "static/*") // the pattern is sound
	for _, name := range names {
		content, _ := embedded.ReadFile(name) // it was just listed
		sum.Write(content)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
})

func asset(name string) string { return "/static/" + assetFolder() + "/" + name }

func mountAssets(e *echo.Echo) {
	types := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	e.GET("/static/:folder/:name", func(c echo.Context) error {
		content, err := embedded.ReadFile("static/" + c.Param("name"))
		if err != nil {
			return echo.ErrNotFound
		}
		// During an upgrade, an older replica may be asked for a newer one's assets.
		keep := "no-store"
		if c.Param("folder") == assetFolder() {
			keep = "public, max-age=31536000, immutable"
		}
		c.Response().Header().Set("Cache-Control", keep)
		return send(c, http.StatusOK, types[path.Ext(c.Param("name"))], content)
	})
}

var compressing, _ = gzhttp.NewWrapper(gzhttp.CompressionLevel(1)) // the level is valid

func send(c echo.Context, status int, contentType string, body []byte) error {
	compressing(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = w.Write(body) // the browser has gone
	})).ServeHTTP(c.Response(), c.Request())
	return nil
}

// pages holds each page's template, parsed on first use together with the parts that all share.
var pages = sync.OnceValue(func() map[string]func() *template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(embedded, "templates/parts/*.html"))
	all := map[string]func() *template.Template{}
	files, _ := fs.Glob(embedded, "templates/*.html") // the pattern is sound
	for _, file := range files {
		all[strings.TrimSuffix(path.Base(file), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.Must(shared.Clone()).ParseFS(embedded, file))
		})
	}
	return all
})

// render answers with a page. It writes nothing until all of it has been rendered.
func (v *visit) render(page string, data any) error {
	// A page that a script fetches must not use up the notice of one that a person opens.
	if v.request.Header.Get("Sec-Fetch-Dest") != "empty" {
		v.Notice = v.takeCookie(noticeCookie)
		if failure := v.takeCookie(failureCookie); failure != "" && v.Problem == nil {
			v.Problem = &fault.Error{Code: fault.HostUnreachable, Message: failure}
		}
	}
	var out bytes.Buffer
	if err := pages()[page]().ExecuteTemplate(&out, "layout", data); err != nil {
		return fmt.Errorf("render %s: %w", page, err)
	}
	return send(v.echo, v.status, "text/html; charset=utf-8", out.Bytes())
}
