package model

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2"
)

// A model file is a header, and then the Model as CBOR (RFC 8949).
type header struct {
	Magic    [16]byte
	Version  uint32
	Length   uint32 // of the rest
	Checksum [sha256.Size]byte
}

const (
	magic = "streamrec model\n"
	// Version is that of the file format.
	Version = 1
	// MaxSize is the size of the largest model, in bytes.
	MaxSize = 512 << 20
	// MaxLabels is the most labels in a model.
	MaxLabels    = 1000
	maxCodebooks = 1000
)

// The reasons for refusing a file.
var (
	ErrNotModel = errors.New("not a streamrec model")
	ErrCutShort = errors.New("the model is cut short")
	ErrDamaged  = errors.New("the model is damaged")
	ErrNewer    = errors.New("the model is from a newer version of streamrec")
)

// Load reads a model file. Errors start with its path.
func Load(path string) (*Model, error) {
	var m *Model
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		m, err = Read(file)
	}
	return m, at(path, err)
}

// at starts an error with the path that the user gave, in place of any other.
func at(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Read reads a model.
func Read(r io.Reader) (*Model, error) {
	var h header
	start, err := io.ReadAll(io.LimitReader(r, int64(binary.Size(h))))
	if err != nil {
		return nil, err
	}
	if n := min(len(start), len(magic)); n == 0 || string(start[:n]) != magic[:n] {
		return nil, ErrNotModel
	}
	if _, err := binary.Decode(start, binary.BigEndian, &h); err != nil {
		return nil, ErrCutShort
	}
	if h.Version > Version {
		return nil, fmt.Errorf("%w: its format is %d, and this program reads up to %d", ErrNewer, h.Version, Version)
	}
	if h.Length > MaxSize {
		return nil, fmt.Errorf("%w: it claims more than the limit of %d MiB", ErrDamaged, MaxSize>>20)
	}
	body, err := io.ReadAll(io.LimitReader(r, int64(h.Length)))
	switch {
	case err != nil:
		return nil, err
	case len(body) < int(h.Length):
		return nil, fmt.Errorf("%w: %d bytes are missing", ErrCutShort, int(h.Length)-len(body))
	case sha256.Sum256(body) != h.Checksum:
		return nil, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}
	return decode(body, h)
}

func decode(body []byte, h header) (*Model, error) {
	decoder, err := cbor.DecOptions{MaxArrayElements: MaxSize / 4, NaN: cbor.NaNDecodeForbidden, Inf: cbor.InfDecodeForbidden}.DecMode()
	if err != nil {
		return nil, err
	}
	var o outline
	if err = decoder.Unmarshal(body, &o); o.Features > Features {
		return nil, fmt.Errorf("%w: its features are version %d, and this program has up to %d", ErrNewer, o.Features, Features)
	}
	m := &Model{ID: h.id()}
	if err = cmp.Or(err, o.check()); err == nil {
		err = decoder.Unmarshal(body, m)
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return m, nil
}

func (h header) id() string { return hex.EncodeToString(h.Checksum[:6]) }

// Encode returns the model's file, and sets its ID. Equal models give equal files.
func (m *Model) Encode() ([]byte, error) {
	encoder, err := cbor.EncOptions{Sort: cbor.SortBytewiseLexical, NaNConvert: cbor.NaNConvertReject, InfConvert: cbor.InfConvertReject}.EncMode()
	if err != nil {
		return nil, err
	}
	body, err := encoder.Marshal(m)
	if err != nil {
		return nil, err
	}
	if len(body) > MaxSize {
		return nil, fmt.Errorf("the model would take more than %d MiB", MaxSize>>20)
	}
	h := header{[16]byte([]byte(magic)), Version, uint32(len(body)), sha256.Sum256(body)}
	if id := h.id(); m.ID != id { // a model that is in use is only read
		m.ID = id
	}
	var file bytes.Buffer
	err = binary.Write(&file, binary.BigEndian, h)
	file.Write(body)
	return file.Bytes(), err
}

// Save writes the model's file. An existing file is replaced whole or not at all.
func (m *Model) Save(path string) error {
	file, err := m.Encode()
	if err != nil {
		return err
	}
	return at(path, renameio.WriteFile(path, file, 0o644))
}

// CheckWritable reports, before the work of training, why Save would fail or would destroy another kind of file.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return at(path, errors.New("not a file"))
		}
		if _, err := Load(path); errors.Is(err, ErrNotModel) && info.Size() > 0 {
			return fmt.Errorf("%w, so it is not overwritten", err)
		}
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return at(path, err)
	}
	return pending.Cleanup()
}
