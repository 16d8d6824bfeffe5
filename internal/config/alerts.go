package config

import "drover/internal/alerts"

func readAlerts(list *node) []alerts.Hook {
	names := map[string]bool{}
	return each(list, func(n *node) alerts.Hook {
		claim(names, n.get("name"), true)
		address := n.get("url").required("the webhook's address")
		address.url("https", "http")
		hook := alerts.Hook{
			Name: n.get("name").name(), URL: address.text(), Headers: readHeaders(n.get("headers")),
			Format: choice(n.get("format"), alerts.JSON, alerts.JSON, alerts.Slack),
			Events: each(n.get("events"), func(event *node) alerts.Event { return choice(event, "", alerts.Events...) }),
		}
		if hook.Events == nil {
			hook.Events = alerts.Events
		}
		return hook
	})
}
