// Package model holds what training learns.
package model

import (
	"encoding/json"
	"errors"
)

// Model is a trained recogniser.
type Model struct {
	ID     string
	Labels []string
	// Settings holds, by stage type, the settings that shaped the features.
	Settings map[string]json.RawMessage
}

// Load reads a model file.
func Load(string) (*Model, error) { return nil, errors.ErrUnsupported }

// Starter returns the built-in model.
func Starter() (*Model, error) {
	return &Model{ID: "starter", Labels: []string{"fight", "normal"}}, nil
}
