package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestServeGivesOnlyItsFilesUnderAStrictPolicy(t *testing.T) {
	for _, tt := range []struct {
		path, contentType string
		status            int
	}{
		{"/console", "text/html", 200},
		{"/console/", "text/html", 200},
		{"/console/js/main.js", "text/javascript", 200},
		{"/console/css/theme.css", "text/css", 200},
		{"/console/js", "text/plain", 404},
		{"/console/js/", "text/plain", 404},
		{"/console/../console.go", "text/plain", 404},
	} {
		w := httptest.NewRecorder()
		Serve(w, httptest.NewRequest(http.MethodGet, tt.path, nil))
		if got := w.Header().Get("Content-Type"); w.Code != tt.status || !strings.HasPrefix(got, tt.contentType) {
			t.Errorf("%s gave %d %s, want %d %s", tt.path, w.Code, got, tt.status, tt.contentType)
		}
		csp := w.Header().Get("Content-Security-Policy")
		if tt.status == 200 && (!strings.HasPrefix(csp, "default-src 'none'") || strings.Contains(csp, "unsafe")) {
			t.Errorf("%s has the policy %q", tt.path, csp)
		}
	}
}
