package billing

import (
	"time"

	"drover/internal/router/adaptive"
)

// Run names the run that a request is part of.
type Run struct {
	ID string `json:"id"`
	// Session is the client's name for the run. For a conversation it is the ID.
	Session string    `json:"session"`
	Started time.Time `json:"started"`
	// Task is that of its first request.
	Task string `json:"task"`
	// Assignments has one entry for each route that the run has called.
	Assignments []Assignment `json:"assignments,omitempty"`
}

// Assignment is a run's place in one route.
type Assignment struct {
	Route string `json:"route"`
	Task  string `json:"task"`
	adaptive.Assignment
}
