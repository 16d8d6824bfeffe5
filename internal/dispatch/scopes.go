package dispatch

import (
	"strconv"

	"drover/internal/config"
	"drover/internal/ratelimit"
)

// ModelScopes appends a deployment's limits, and those that it shares with its model's others.
func ModelScopes(scopes []ratelimit.Scope, d *config.Deployment) []ratelimit.Scope {
	if d.ID != d.Model.Name {
		scopes = append(scopes, modelScope(d.Model.Name, d.Model.Limits))
	}
	return append(scopes, modelScope(d.ID, d.Limits))
}

func modelScope(name string, l config.Limits) ratelimit.Scope {
	return ratelimit.Scope{Kind: ratelimit.Model, Name: name, RPM: l.RPM, TPM: l.TPM, Concurrency: l.Concurrency}
}

// TargetScope names a deployment with one key of its pool.
func TargetScope(d *config.Deployment, keyIndex int) ratelimit.Scope {
	if len(d.Provider.APIKeys) == 1 {
		return ratelimit.Scope{Kind: ratelimit.Target, Name: d.ID}
	}
	return ratelimit.Scope{Kind: ratelimit.Target, Name: d.ID + "#" + strconv.Itoa(keyIndex)}
}
