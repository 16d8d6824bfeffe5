// Package vertex knows where Vertex AI serves Gemini and Claude, and how it differs from their makers' own services.
package vertex

import (
	"regexp"
	"strings"

	"drover/internal/providers"
)

// Global is the location that may run a call in any region.
const Global = "global"

// RegionURL returns the address of a location: global, a multi-region or a region.
func RegionURL(region string) string {
	switch region {
	case Global:
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + region + ".rep.googleapis.com"
	}
	return "https://" + region + "-aiplatform.googleapis.com"
}

var (
	version   = regexp.MustCompile(`/v1(beta1)?$`)
	publisher = regexp.MustCompile(`^(publishers/)?(google|anthropic)/(models/)?|^models/`)
	dated     = regexp.MustCompile(`^(claude-.+)-(20\d{6})$`)
)

// ModelID returns Vertex's id for a model that is written with its publisher, or with a date as Anthropic writes it.
func ModelID(name string) string {
	return dated.ReplaceAllString(publisher.ReplaceAllString(name, ""), "$1@$2")
}

// publisherPath is where a publisher's models lie. An API key without a project stands for its own.
func publisherPath(p *providers.Provider, publisher string) string {
	var path string
	if !version.MatchString(p.BaseURL) {
		path = "/v1"
	}
	if p.Project != "" {
		path += "/projects/" + p.Project + "/locations/" + p.Region
	}
	return path + "/publishers/" + publisher
}

// GooglePath moves one of the Gemini API's paths, which begin with /models.
func GooglePath(e *providers.Endpoint, path string) string {
	return publisherPath(e.Provider, "google") + path
}

// ListingURL returns the address of Google's models, which only the beta lists.
func ListingURL(p *providers.Provider) string {
	return strings.TrimSuffix(p.BaseURL, version.FindString(p.BaseURL)) + "/v1beta1/publishers/google/models"
}
