package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/user"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"drover/internal/access"
	"drover/internal/billing/ledger"
	"drover/internal/config"
	"drover/internal/database"
	"drover/internal/evidence"
	"drover/internal/server/admin"
)

// onTheDatabase ends the description of a command that makes admin calls.
const onTheDatabase = ", whether or not a gateway is running.\nUse the gateway's --config and working directory, or its GATEWAY_DATA_DIR."

// adminCall sends a request to the admin API, with body as JSON, and returns the reply.
type adminCall func(method, target string, body any) ([]byte, error)

// adminFlag adds --config to a command. Its calls run the admin API's own
// handlers in this process, on the gateway's database, so they follow the same
// rules whether or not a gateway is running, and need no address or admin key.
func adminFlag(cmd *cobra.Command) adminCall { return adminOf(cmd, configFlag(cmd)) }

// adminOf is adminFlag for a command that already has --config.
func adminOf(cmd *cobra.Command, load func() (*config.Config, error)) adminCall {
	return func(method, target string, body any) ([]byte, error) {
		cfg, err := load()
		if err != nil {
			return nil, err
		}
		// Only a new key or team may start a database. Otherwise a wrong directory would pass for an unused gateway.
		db, err := database.Join(cmd.Context(), cfg.DataDir, cfg.Database.URL, method == http.MethodPost && (target == keysPath || target == teamsPath))
		if err != nil {
			return nil, err
		}
		defer db.Close()
		// The reply shows a stranded key, so it need not be logged as well.
		store, err := access.Open(cmd.Context(), db, cfg, slog.New(slog.DiscardHandler))
		if err != nil {
			return nil, err
		}
		routes := admin.API{Ledger: ledger.Reader(db), Evidence: evidence.New(db), Access: store, Log: slog.Default(), TeamsUnknown: !cmd.Flags().Changed("config")}.As(commandLine())
		hadKeys := store.Snapshot().HadKeys()
		reply, err := callHandler(routes, method, target, body)
		if !hadKeys && store.Snapshot().HadKeys() && !db.Shared {
			cmd.PrintErrf("This is the first key in the data_dir %s. Its gateway now refuses callers that have no key.\n", cfg.DataDir)
		}
		return reply, err
	}
}

// commandLine is whoever runs a command. They can write to the database, so no role could hold them back.
func commandLine() access.Admin {
	who := access.Admin{Name: config.CommandActor, Role: config.RoleAdmin}
	if account, err := user.Current(); err == nil { // A container's user may have no name.
		who.Name += ":" + account.Username
	}
	return who
}

func callHandler(handler http.Handler, method, target string, body any) ([]byte, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequest(method, target, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, req)
	if reply.Code >= http.StatusBadRequest {
		return nil, errors.New(gjson.GetBytes(reply.Body.Bytes(), "error.message").String())
	}
	return reply.Body.Bytes(), nil
}
