package app

import (
	"context"
	"maps"
	"time"

	"drover/internal/config"
)

// watchFilesEvery is how soon a changed secret is picked up. Reading beats being notified,
// which misses the swapped links of a Kubernetes volume and all of a network disk.
const watchFilesEvery = time.Second

// fileWatcher builds the running configuration again when one of its secrets' files has changed.
// It leaves the configuration's own file alone, which may be in the middle of an edit.
func (a *app) fileWatcher() func(context.Context) error {
	var refused config.Files
	return func(ctx context.Context) error {
		files := a.config().Files
		if now := files.Now(); !maps.Equal(now, files) && !maps.Equal(now, refused) {
			refused = nil
			if a.reloadFrom(ctx, func() (*config.Config, error) { return a.config().Rebuild() }) != nil { // It logs its own failure.
				refused = now
			}
		}
		return nil
	}
}
