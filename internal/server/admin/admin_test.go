package admin

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/test/databasetest"
)

type fixture struct {
	API
	t      *testing.T
	router chi.Router
}

// start serves the API with a team named retail, a configured key named fixed, and the records.
func start(t *testing.T, records ...billing.Record) *fixture {
	f := &fixture{t: t, router: chi.NewRouter()}
	dir := t.TempDir()
	db := databasetest.Open(t, dir)
	var err error
	f.Ledger, err = ledger.Open(dir, db, slog.Default())
	f.succeed(err)
	t.Cleanup(func() { f.succeed(f.Ledger.Close(context.Background())) })
	cfg, err := config.Parse("test.yaml", []byte("teams: [{name: retail}]\nkeys: [{name: fixed, key: the-fixed-key-secret}]"))
	f.succeed(err)
	f.Log = slog.Default()
	f.Access, err = access.Open(t.Context(), db, cfg, f.Log)
	f.succeed(err)
	f.router.Mount("/admin", f.As(access.Admin{Name: "tester", Role: config.RoleAdmin}))
	for _, r := range records {
		r.ID = ledger.NewID()
		f.succeed(f.Ledger.Append(&r))
		f.succeed(f.Ledger.Flush(t.Context()))
	}
	return f
}

func (f *fixture) succeed(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// call sends a request such as "GET /usage", checks the status, and returns the body.
func (f *fixture) call(request, body string, status int) string {
	f.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	w := httptest.NewRecorder()
	f.router.ServeHTTP(w, httptest.NewRequest(method, "/admin"+path, strings.NewReader(body)))
	if w.Code != status {
		f.t.Fatalf("%s: status %d, want %d: %s", request, w.Code, status, w.Body)
	}
	return strings.TrimSpace(w.Body.String())
}

func (f *fixture) get(path string) rawjson.Value {
	f.t.Helper()
	return rawjson.MustParse(f.call("GET "+path, "", http.StatusOK))
}

// pick writes the named fields of each item in a reply's data, as "a:1 b:2".
func pick(reply rawjson.Value, fields ...string) string {
	var items []string
	for _, item := range reply.Get("data").Items() {
		var values []string
		for _, field := range fields {
			values = append(values, strings.Trim(string(item.Get(field).Raw()), `"`))
		}
		items = append(items, strings.Join(values, ":"))
	}
	return strings.Join(items, " ")
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	f := start(t)
	f.call("POST /keys", `{"name":"shop"}`, http.StatusCreated)
	tests := []struct {
		request, body string
		status        int
		message       string
	}{
		{"GET /usage?by=colour", "", 400, `by has "colour"`},
		{"GET /usage?keys=shop", "", 400, "keys is not a parameter"},
		{"GET /usage?key=a&key=b", "", 400, "key is given more than once"},
		{"GET /usage?key=%zz", "", 400, "query cannot be read"},
		{"GET /usage?format=xml", "", 400, "format must be"},
		{"GET /usage?from=yesterday", "", 400, "from must be a date"},
		{"GET /usage?day=2026-03-10T00:00:00Z", "", 400, "day must be a date"},
		{"GET /usage?from=2026-03-10&to=2026-03-01", "", 400, "to is before from"},
		{"GET /requests?limit=1001", "", 400, "limit must be"},
		{"GET /requests?status=bad", "", 400, "status must be"},
		{"GET /requests/req_none", "", 404, "req_none"},
		{"POST /keys", `{`, 400, "not JSON"},
		{"POST /keys", `[]`, 400, "object"},
		{"POST /keys", `{}`, 400, "name"},
		{"POST /keys", strings.Repeat(" ", maxEntryBody+1), 413, "64 KiB"},
		{"POST /keys", `{"name":"a","limits":{"rmp":1}}`, 400, "rmp"},
		{"POST /keys", `{"name":"a","team":"none"}`, 400, `team is "none"`},
		{"POST /keys", `{"name":"shop"}`, 409, "exists"},
		{"POST /keys", `{"name":"fixed"}`, 409, "exists"},
		{"POST /keys", `{"name":"a","key":"the-fixed-key-secret"}`, 409, "that secret"},
		{"PATCH /keys/shop", `{"team":"none"}`, 400, `team is "none"`},
		{"PATCH /keys/shop", `{"name":"b"}`, 400, "name cannot"},
		{"PATCH /keys/shop", `{"key":"b"}`, 400, "rotate"},
		{"PATCH /keys/fixed", `{}`, 409, "configuration"},
		{"DELETE /keys/fixed", "", 409, "configuration"},
		{"POST /keys/fixed/rotate", "", 409, "configuration"},
		{"DELETE /keys/none", "", 404, "no key"},
	}
	for _, test := range tests {
		reply := rawjson.MustParse(f.call(test.request, test.body, test.status))
		if got := reply.Get("error").Get("message").String(); !strings.Contains(got, test.message) {
			t.Errorf("%s: %q lacks %q", test.request, got, test.message)
		}
	}
	if got := pick(f.get("/keys"), "name", "source", "team"); got != "fixed:config: shop:api:" {
		t.Errorf("keys after the refusals: %s", got)
	}
}

func TestOnPostgres(t *testing.T) { databasetest.RerunOnPostgres(t) }
