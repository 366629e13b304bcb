package graph

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// DefaultDataDir is the folder that systemd gives a service, or else the user's
// folder for state. It is empty for a user without a home.
func DefaultDataDir() string {
	if dirs := filepath.SplitList(os.Getenv("STATE_DIRECTORY")); len(dirs) > 0 {
		return dirs[0]
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "streamrec")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "state", "streamrec")
	}
	return ""
}

// openDataDir sets r.DataDir, and keeps other processes out of it until release.
func (r *Running) openDataDir(p *Pipeline) (temporary bool, release func() error, err error) {
	r.DataDir = string(p.site.DataDir)
	if p.Live() && p.options.Keep {
		if r.DataDir = cmp.Or(r.DataDir, DefaultDataDir()); r.DataDir == "" {
			return false, nil, errors.New("there is no home folder to keep events in; name a folder with --data-dir")
		}
	}
	if r.DataDir == "" {
		r.DataDir, err = os.MkdirTemp("", "streamrec-")
		return true, func() error { return os.RemoveAll(r.DataDir) }, err
	}
	lock, locked := flock.New(filepath.Join(r.DataDir, "lock")), false
	if err = os.MkdirAll(r.DataDir, 0o700); err == nil {
		locked, err = lock.TryLock()
	}
	if !locked {
		return false, nil, fmt.Errorf("data folder %s: %w (choose another with --data-dir)", r.DataDir, cmp.Or(err, errors.New("another streamrec is using it")))
	}
	return false, lock.Unlock, nil
}
