package admin

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"drover/internal/access"
	"drover/internal/billing"
	"drover/internal/billing/ledger"
	"drover/internal/config"
	"drover/internal/rawjson"
	"drover/internal/server/respond"
)

// warnings says what is probably a mistake in a key's or a team's entry, though the API would accept it. It changes nothing.
func (a API) warnings(w http.ResponseWriter, r *http.Request) error {
	body, err := readObject(w, r)
	if err != nil {
		return err
	}
	// A team's entry reads as a key's, but for the slash that its name may have.
	key, err := config.ParseKey(rawjson.MergePatch(body, rawjson.MustParse(`{"name":"unnamed"}`)))
	if err != nil {
		return err
	}
	snapshot := a.Access.Snapshot()
	found := slices.Concat(unknownModels(snapshot.Config, key.Models), a.unknownTools(r.Context(), snapshot.Config, key.Tools))
	if team, err := snapshot.Team(key.Team); err == nil && access.AdminOf(r.Context()).Sees(team.Name) {
		found = slices.Concat(found, beyondTeam("models", key.Models, team.Models), beyondTeam("tools", key.Tools, team.Tools))
	}
	if !key.Expires.IsZero() && key.Expires.Before(time.Now()) {
		found = append(found, "The last day has passed, so the key will be refused.")
	}
	name := r.URL.Query().Get("new_key")
	if _, err := snapshot.Key(name); err != nil && name != "" {
		spent, err := a.pastSpend(r.Context(), name)
		if err != nil {
			return err
		}
		found = append(found, inheritedSpend(access.AdminOf(r.Context()), name, spent)...)
	}
	respond.JSON(w, http.StatusOK, list[string]{Data: append([]string{}, found...)})
	return nil
}

func unknownModels(cfg *config.Config, globs []string) (found []string) {
	var listed []string
	for _, m := range cfg.Models {
		listed = append(listed, m.Name)
	}
	for _, route := range cfg.Routes {
		listed = append(listed, route.Name)
	}
	for _, glob := range globs {
		target, err := cfg.Resolve(glob)
		resolves := err == nil && (target.Route != nil || target.Model.Known)
		atProvider := slices.ContainsFunc(cfg.Providers, func(p *config.Provider) bool { return strings.HasPrefix(glob, p.Name+"/") })
		if !resolves && !(config.Globs{glob}).Match(listed...) && (!atProvider || !strings.Contains(glob, "*")) {
			found = append(found, fmt.Sprintf("%q matches no model or route that the gateway lists.", glob))
		}
	}
	return found
}

func (a API) unknownTools(ctx context.Context, cfg *config.Config, globs []string) (found []string) {
	if len(globs) == 0 { // Listing the tools may wait for an MCP server.
		return nil
	}
	var known []string
	for _, t := range a.Tools.All(ctx, cfg) {
		known = append(known, t.Definition.Name)
	}
	for _, server := range cfg.MCPServers {
		known = append(known, server.Name)
	}
	for _, glob := range globs {
		if !(config.Globs{glob}).Match(known...) {
			found = append(found, fmt.Sprintf("%q matches no tool that the gateway runs.", glob))
		}
	}
	return found
}

func beyondTeam(field string, globs []string, team config.Globs) (found []string) {
	for _, glob := range globs {
		if team != nil && !team.Cover(glob) {
			found = append(found, fmt.Sprintf("%q goes beyond the team's %s, which still bound the key.", glob, field))
		}
	}
	return found
}

func inheritedSpend(who access.Admin, name string, byTeam []ledger.Group) []string {
	var spent billing.Money
	for _, team := range byTeam {
		if !who.Manages(team.Values[0]) { // They will be refused the name.
			return nil
		}
		spent += team.Cost.Amount
	}
	if len(byTeam) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("An earlier key named %q spent $%s. The new key inherits that spend, in reports and against its budget.", name, spent)}
}

// pastSpend returns what was spent under a key's name, in each team.
func (a API) pastSpend(ctx context.Context, key string) ([]ledger.Group, error) {
	if err := a.Ledger.Flush(ctx); err != nil {
		return nil, err
	}
	return a.Ledger.Report(ctx, []ledger.Dimension{ledger.Team}, ledger.Filter{Labels: map[ledger.Dimension]string{ledger.Key: key}})
}
