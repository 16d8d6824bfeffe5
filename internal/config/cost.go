package config

import (
	"time"

	"drover/internal/billing"
	"drover/internal/chat"
)

// Cost prices a call that started at the given time. One that used nothing is free at any price.
func (d *Deployment) Cost(u chat.Usage, at time.Time) billing.Cost {
	switch {
	case u.Counts() == chat.Counts{}:
		return billing.Known(0)
	case d.Price == nil:
		return billing.Cost{}
	}
	return billing.Known(d.Price.Cost(u, at))
}
