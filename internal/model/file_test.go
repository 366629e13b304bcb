package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/streamrec/streamrec/internal/classify"
	"github.com/streamrec/streamrec/internal/describe"
	"github.com/streamrec/streamrec/internal/fisher"
	"github.com/streamrec/streamrec/internal/flip"
	"github.com/streamrec/streamrec/internal/parts"
	"github.com/streamrec/streamrec/internal/track"
	"github.com/streamrec/streamrec/internal/window"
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
		"whole":             {good, nil},
		"empty":             {nil, ErrNotModel},
		"a page":            {[]byte("<html>"), ErrNotModel},
		"half a header":     {good[:30], ErrCutShort},
		"a byte short":      {good[:len(good)-1], ErrCutShort},
		"a changed byte":    {with(len(good)-9, 0x55), ErrDamaged},
		"a huge length":     {with(20, 0xFF), ErrDamaged},
		"a later format":    {with(19, Version+1), ErrNewer},
		"later features":    {fileOf(t, func(m *Model) { m.Features++ }), ErrNewer},
		"a missing bias":    {fileOf(t, func(m *Model) { m.Classifier.Bias = nil }), ErrDamaged},
		"too few words":     {fileOf(t, func(m *Model) { m.Parts.Words = nil }), ErrDamaged},
		"a label twice":     {fileOf(t, func(m *Model) { m.Labels[1] = "a" }), ErrDamaged},
		"an empty label":    {fileOf(t, func(m *Model) { m.Labels[1] = "" }), ErrDamaged},
		"a huge weight":     {fileOf(t, func(m *Model) { m.Classifier.Weights[0][0] = 3e38 }), ErrDamaged},
		"a huge mean":       {fileOf(t, func(m *Model) { m.Codebooks[0].Mean[0] = 1e30 }), ErrDamaged},
		"a tiny deviation":  {fileOf(t, func(m *Model) { m.Codebooks[0].Sigma[1] = 1e-40 }), ErrDamaged},
		"a negative shrink": {fileOf(t, func(m *Model) { m.Parts.Shrink = -1 }), ErrDamaged},
		"a later layout":    {sealed(t, []byte("\xA2\x66Labels\x00\x68Features\x18\x63")), ErrNewer},
		"no deviation":      {fileOf(t, func(m *Model) { m.Codebooks[0].Sigma[1] = 0 }), ErrDamaged},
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

// sealed gives a body a true header.
func sealed(t testing.TB, body []byte) []byte {
	t.Helper()
	file, err := binary.Append(nil, binary.BigEndian, header{[16]byte([]byte(magic)), Version, uint32(len(body)), sha256.Sum256(body)})
	if err != nil {
		t.Fatal(err)
	}
	return append(file, body...)
}

func TestPiecesAreCountedBeforeTheyAreAllocated(t *testing.T) {
	const count = 1 << 16
	file := sealed(t, append(binary.BigEndian.AppendUint32([]byte("\xA1\x69Codebooks\x9A"), count), bytes.Repeat([]byte{0xA0}, count)...))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read(bytes.NewReader(file))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !strings.Contains(fmt.Sprint(err), "over the limit") || used > 32*count {
		t.Errorf("got %v, with %d bytes allocated", err, used)
	}
}

// FuzzAModelThatOpensGivesScores gets past the checksum, and takes each model through the mathematics of a lane.
func FuzzAModelThatOpensGivesScores(f *testing.F) {
	for _, change := range []func(*Model){
		func(*Model) {},
		func(m *Model) {
			c := m.Codebooks[0]
			c.Shift[0], c.Mean[0], c.Sigma[0], c.Prior[0] = mostCoordinate, -mostCoordinate, leastSigma, leastPrior
			c.Mean[1], c.Mean[2], c.Mean[3] = -mostCoordinate, -mostCoordinate, -mostCoordinate
			c.Sigma[1], c.Sigma[2], c.Sigma[3] = leastSigma, leastSigma, leastSigma
			m.Parts.Floor, m.Parts.Words[0], m.Classifier.Weights[0][0] = mostWeight, mostWeight, mostWeight
		},
		func(m *Model) {
			m.Forms = map[string]*flip.Form{"hog": {Method: flip.Learn, Weights: []float32{1}, Correlations: []float32{1}}}
			m.Settings, m.Nets = map[string]json.RawMessage{"flip": []byte("{}")}, map[string][]byte{"n": {1}}
		},
	} {
		file := fileOf(f, change)
		if _, err := Read(bytes.NewReader(file)); err != nil {
			f.Fatal(err)
		}
		f.Add(file[binary.Size(header{}):])
	}
	f.Add([]byte{0x9B, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF})
	f.Add([]byte{0xF6})
	f.Fuzz(func(t *testing.T, body []byte) {
		m, err := Read(bytes.NewReader(sealed(t, body)))
		if err != nil {
			return
		}
		group := groupOf(m)
		scores := m.Classifier.Score(group.Vector(nil, m.Encoders()))
		for label := range m.Labels {
			if box := group.Extent(label).Box(1); !(scores[label] >= 0 && scores[label] <= 1 && group.Salience() >= 0 && box[2] > 0) {
				t.Errorf("scores %v, salience %v and box %v", scores, group.Salience(), box)
			}
		}
	})
}

// groupOf returns a window's one group, of trajectories with the descriptors that m expects.
func groupOf(m *Model) window.Group {
	var kinds []describe.Kind
	for _, c := range m.Codebooks {
		kinds = append(kinds, describe.Kind{Size: len(c.Projection) / c.Dim()})
	}
	batch := track.Batch{Kinds: describe.Place(kinds...)}
	for i := range 8 {
		row := batch.Add(track.Trajectory{U: float32(i%2) - 0.5, Mass: 1}, nil)
		for j := range row {
			row[j] = float32((i+j)%5) / 4
		}
	}
	var hop parts.Hop
	m.Finder().Find(&hop, &batch)
	slider := window.Slider{Options: window.Options{Length: time.Second}}
	slider.Add(&hop, 0, time.Second)
	return slider.Groups()[0]
}
