package admin

import (
	"context"
	"database/sql"
	"net/http"
	"time"

	"drover/internal/audit"
	"drover/internal/billing"
	"drover/internal/chat"
	"drover/internal/server/respond"
)

// forgetTimeout allows for an end user with millions of records.
const forgetTimeout = time.Hour

func (a API) forgetUser(w http.ResponseWriter, r *http.Request) error {
	user := pathRest(r)
	if user == "" {
		return chat.Invalid("user", "must follow /admin/users/ in the path")
	}
	// A caller that gives up waiting must not leave the work half done.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), forgetTimeout)
	defer cancel()
	digest := billing.UserDigest(user)
	records, err := a.Ledger.Forget(ctx, user, func(tx *sql.Tx) error {
		return audit.Write(ctx, tx, audit.Change{Action: "user.forget", Target: "sha256:" + digest})
	})
	if err == nil && a.PurgeForgotten != nil {
		err = a.PurgeForgotten(ctx)
	}
	if err != nil { // Any other route's failure is logged with its path, which here is the name.
		a.Log.Error("an end user was not wholly forgotten", "sha256", digest, "error", err)
		return chat.Errorf(http.StatusServiceUnavailable, chat.CodeUnavailable, "the user is not wholly forgotten, since the database or Redis failed; the log has the cause, and it is safe to ask again")
	}
	respond.JSON(w, http.StatusOK, map[string]int{"requests": records})
	return nil
}
