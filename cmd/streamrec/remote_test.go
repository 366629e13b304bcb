package main

import (
	"strings"
	"testing"

	"github.com/streamrec/streamrec/internal/testnats"
)

func TestAnAbsentServerIsAnsweredWithWhatToStart(t *testing.T) {
	server := testnats.Start(t)
	server.Stop()
	absent := remote{url: server.URL.Reveal()}
	if _, err := absent.dial(); err == nil || !strings.Contains(err.Error(), `start "streamrec run" first`) {
		t.Errorf("got %v", err)
	}
}
