package config

// Unlisted returns the deployment that has the id provider/model, or nil if it is a listed model's, or nobody's.
func (c *Config) Unlisted(id string) *Deployment {
	if c.served[c.locate(id)] != nil {
		return nil
	}
	if m := c.discover(id); m != nil && m.Deployments[0].ID == id {
		return m.Deployments[0]
	}
	return nil
}
