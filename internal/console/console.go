// Package console serves the web console: static files that call the admin API from the browser.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
)

// Path is where the console must be mounted, since its page links to its files there.
const Path = "/console"

// policy admits only the console's own files. With Trusted Types required and
// no policy allowed, the browser refuses to turn any string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var files embed.FS

// Serve answers a request for the page or one of its files. They hold no data, so it needs no key.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := "static" + strings.TrimPrefix(r.URL.Path, Path)
	if name == "static" || name == "static/" {
		name = "static/index.html"
	}
	if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	protect(w.Header())
	// An upgrade must not leave a browser with modules of two versions.
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeFileFS(w, r, files, name)
}

func protect(header http.Header) {
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
}
