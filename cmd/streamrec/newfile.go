package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// newFile is an output that appears whole or not at all, and never in place of someone's data.
type newFile struct {
	*renameio.PendingFile
	path string
}

// createNew fails at once where commit would after the long work. The caller defers discard.
func createNew(path string, mode os.FileMode) (newFile, error) {
	if err := checkVacant(path); err != nil {
		return newFile{}, usageError{err}
	}
	pending, err := createPending(path, mode)
	return newFile{pending, path}, err
}

// createPending names path in its errors, and not the hidden file beside it.
func createPending(path string, mode os.FileMode) (*renameio.PendingFile, error) {
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(mode))
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%s: %w", path, e.Err)
	}
	return pending, err
}

func checkVacant(path string) error {
	if info, err := os.Lstat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > 0) {
		return fmt.Errorf("%s exists, and is not overwritten: remove it, or choose another name", path)
	}
	return nil
}

// commit adds text to what has been written, and gives the file its name.
func (f newFile) commit(text string) error {
	_, err := f.WriteString(text)
	if err = errors.Join(err, checkVacant(f.path)); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}

// discard does nothing after commit.
func (f newFile) discard() {
	if f.PendingFile != nil {
		_ = f.Cleanup() // at worst, a hidden file stays behind
	}
}
