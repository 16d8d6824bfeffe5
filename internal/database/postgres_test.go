package database

import (
	"strings"
	"sync"
	"testing"

	"drover/test/testservers"
)

func TestPostgres(t *testing.T) {
	url := testservers.Postgres(t).URL

	t.Run("replicas that start together migrate once", func(t *testing.T) {
		var replicas sync.WaitGroup
		for range 6 {
			replicas.Go(func() {
				db, err := Open(t.Context(), t.TempDir(), url)
				if err != nil {
					t.Error(err)
					return
				}
				defer db.Close()
				var rows int
				if err := db.QueryRow("SELECT count(*) FROM key_revision").Scan(&rows); err != nil || rows != 1 {
					t.Errorf("%d rows, %v", rows, err)
				}
			})
		}
		replicas.Wait()
	})

	t.Run("libpq's own options are honoured or named", func(t *testing.T) {
		separator := "?"
		if strings.Contains(url, "?") {
			separator = "&"
		}
		db, err := Open(t.Context(), t.TempDir(), url+separator+"keepalives=1&keepalives_idle=30&gssencmode=disable&load_balance_hosts=random&fallback_application_name=shop")
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		var name string
		if err := db.QueryRow("SHOW application_name").Scan(&name); err != nil || name != "shop" {
			t.Errorf("the application is %q, %v", name, err)
		}
		for _, option := range []string{"gssencmode=require", "keepalives_idle=soon", "sslcrl=list", "unheard_of=1"} {
			name, _, _ := strings.Cut(option, "=")
			if _, err := Open(t.Context(), t.TempDir(), url+separator+option); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("%s: %v", option, err)
			}
		}
	})

	t.Run("errors never quote the password", func(t *testing.T) {
		for password, cause := range map[string]string{
			"hunter2": "authentication failed", "hunter2%": "cannot be used", "1/hunter2": "percent-encode", "a@b?hunter2": "percent-encode",
		} {
			_, err := Open(t.Context(), t.TempDir(), strings.Replace(url, testservers.PostgresPassword, password, 1))
			if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: %v", password, err)
			}
		}
	})

	t.Run("a newer schema is refused", func(t *testing.T) {
		db, err := Open(t.Context(), t.TempDir(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if _, err := db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)"); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(t.Context(), t.TempDir(), url); err == nil || !strings.Contains(err.Error(), "version 999") {
			t.Fatalf("Open: %v", err)
		}
	})
}
