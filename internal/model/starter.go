package model

import (
	"bytes"
	_ "embed"
	"sync"
)

//go:embed starter.model
var starterFile []byte

var starter = sync.OnceValues(func() (*Model, error) { return Read(bytes.NewReader(starterFile)) })

// Starter returns the built-in model, which tells fights from normal behaviour. "make starter" rebuilds it.
func Starter() (*Model, error) { return starter() }
