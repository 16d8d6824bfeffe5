package database

import (
	"context"
	"runtime"
	"testing"
)

func TestAReportInSQLiteTakesNoProcessorFromRequests(t *testing.T) {
	db, err := Open(t.Context(), t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	before, during := runtime.GOMAXPROCS(0), 0
	err = db.Reporting(t.Context(), func(context.Context) error {
		during = runtime.GOMAXPROCS(0)
		return nil
	})
	if after := runtime.GOMAXPROCS(0); err != nil || during != before+1 || after != before {
		t.Errorf("%d processors, then %d, then %d: %v", before, during, after, err)
	}
}
