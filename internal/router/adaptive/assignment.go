package adaptive

// Assignment is the candidate that a run was given at its start. It is stored with the run.
type Assignment struct {
	Candidate string `json:"candidate"`
	// Probability is the chance that the run had of getting it.
	Probability float64 `json:"probability"`
}
