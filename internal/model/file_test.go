package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/streamrec/streamrec/internal/classify"
	"github.com/streamrec/streamrec/internal/fisher"
	"github.com/streamrec/streamrec/internal/parts"
)

func tiny() *Model {
	ones := func(n int) []float32 { return slices.Repeat([]float32{1}, n) }
	return &Model{
		Labels: []string{"a", "b"}, Features: Features,
		Codebooks:  []*fisher.Codebook{{Projection: ones(3), Shift: ones(1), Prior: ones(4), Mean: ones(4), Sigma: ones(4)}},
		Parts:      &parts.Weights{Labels: 2, Words: ones(8)},
		Classifier: &classify.Classifier{Weights: [][]float32{ones(8), ones(8)}, Bias: ones(2)},
	}
}

func fileOf(t testing.TB, change func(*Model)) []byte {
	t.Helper()
	m := tiny()
	change(m)
	file, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTheStarterIsSmallAndSurvivesARoundTrip(t *testing.T) {
	m, err := Starter()
	if err != nil {
		t.Fatal(err)
	}
	again := m.Copy()
	file, err := again.Encode()
	if err != nil || !bytes.Equal(file, starterFile) || again.ID != m.ID {
		t.Errorf("model %s came back as %s, with error %v", m.ID, again.ID, err)
	}
	if len(file) > 3e6 || !slices.Equal(m.Labels, []string{"fight", "normal"}) {
		t.Errorf("%d bytes, labels %q", len(file), m.Labels)
	}
}

func TestARefusalSaysWhatIsWrong(t *testing.T) {
	good := fileOf(t, func(*Model) {})
	with := func(at int, b byte) []byte { return slices.Replace(slices.Clone(good), at, at+1, b) }
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"whole":          {good, nil},
		"empty":          {nil, ErrNotModel},
		"a page":         {[]byte("<html>"), ErrNotModel},
		"half a header":  {good[:30], ErrCutShort},
		"a byte short":   {good[:len(good)-1], ErrCutShort},
		"a changed byte": {with(len(good)-9, 0x55), ErrDamaged},
		"a huge length":  {with(20, 0xFF), ErrDamaged},
		"a later format": {with(19, Version+1), ErrNewer},
		"later features": {fileOf(t, func(m *Model) { m.Features++ }), ErrNewer},
		"a missing bias": {fileOf(t, func(m *Model) { m.Classifier.Bias = nil }), ErrDamaged},
		"too few words":  {fileOf(t, func(m *Model) { m.Parts.Words = nil }), ErrDamaged},
		"no deviation":   {fileOf(t, func(m *Model) { m.Codebooks[0].Sigma[1] = 0 }), ErrDamaged},
	} {
		path := filepath.Join(t.TempDir(), "a.model")
		if err := os.WriteFile(path, c.file, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); !errors.Is(err, c.want) || err != nil && !strings.HasPrefix(err.Error(), path+": ") {
			t.Errorf("%s: got %v, want the path and %v", name, err, c.want)
		}
	}
}

// FuzzRead gives each body a true header, to get past the checksum.
func FuzzRead(f *testing.F) {
	f.Add(fileOf(f, func(*Model) {})[binary.Size(header{}):])
	f.Add([]byte{0x9B, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF})
	f.Add([]byte{0xF6})
	f.Fuzz(func(t *testing.T, body []byte) {
		file, err := binary.Append(nil, binary.BigEndian, header{[16]byte([]byte(magic)), Version, uint32(len(body)), sha256.Sum256(body)})
		if err != nil {
			t.Fatal(err)
		}
		m, err := Read(bytes.NewReader(append(file, body...)))
		if err != nil {
			return
		}
		for _, e := range m.Encoders() {
			size := len(e.Projection) / e.Dim()
			e.Encode(new(fisher.Codes), make([]float32, size), size, 1)
		}
		if scores := m.Classifier.Score(make([]float32, m.VectorSize())); len(scores) != len(m.Labels) {
			t.Errorf("%d scores for %d labels", len(scores), len(m.Labels))
		}
	})
}
