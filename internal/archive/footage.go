package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/internal/model"
)

// A file's name is an id and one of these.
const (
	ClipSuffix     = ".mp4"
	SnapshotSuffix = ".jpg"
	modelSuffix    = ".model"
)

// transferPatience replaces the few seconds that nats.go allows, which a long clip may need more than.
const transferPatience = 2 * time.Minute

// Footage describes a clip or a snapshot.
type Footage struct {
	Format int    `json:"format"`
	Name   string `json:"-"`
	// Camera is empty for a file that an operator added.
	Camera string `json:"camera"`
	// Start and End are the times of its first and last picture.
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// From and To bound the action, in seconds into a clip.
	From float64 `json:"from"`
	To   float64 `json:"to"`

	object *jetstream.ObjectInfo
}

// ID is that of the footage's event or example.
func (f Footage) ID() string { return strings.TrimSuffix(f.Name, path.Ext(f.Name)) }

// PutFootage stores a clip or snapshot, and removes old ones beyond the limit
// on size. It fails with ErrNoRoom rather than take the space that events need.
func (a *Archive) PutFootage(ctx context.Context, f Footage, data []byte) error {
	if err := a.CheckRoom(ctx, int64(len(data))); err != nil {
		return err
	}
	f.Format = Format
	description, err := json.Marshal(f)
	if err != nil {
		return err
	}
	if err := a.putFile(ctx, jetstream.ObjectMeta{Name: f.Name, Description: string(description)}, data); err != nil {
		return err
	}
	if a.unlabelled.Add(int64(len(data))) > int64(a.site().Footage.MaxSize) {
		return a.Sweep(ctx)
	}
	return nil
}

// CheckRoom fails with ErrNoRoom if so many more bytes would leave less than footage.min_free.
func (a *Archive) CheckRoom(ctx context.Context, size int64) error {
	b, err := a.open(ctx)
	if err != nil {
		return err
	}
	site := a.site()
	check := func(place string, free int64) error {
		if free-size >= int64(site.Footage.MinFree) {
			return nil
		}
		return fmt.Errorf("%w: %s has %v free, and footage.min_free keeps %v for events; detection goes on",
			ErrNoRoom, place, config.Size(max(free, 0)), site.Footage.MinFree)
	}
	if site.NATS.URL == "" {
		var disk syscall.Statfs_t
		if err := syscall.Statfs(string(site.DataDir), &disk); err != nil {
			return fmt.Errorf("the data folder: %w", err)
		}
		return check("the data folder's disk", int64(disk.Bavail)*disk.Bsize)
	}
	account, err := b.js.AccountInfo(ctx)
	if err != nil || account.Limits.MaxStore <= 0 {
		return err
	}
	return check("the NATS account", account.Limits.MaxStore-int64(account.Store))
}

func (a *Archive) putFile(ctx context.Context, meta jetstream.ObjectMeta, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferPatience)
	defer cancel()
	b, err := a.open(ctx)
	if err == nil {
		_, err = b.files.Put(ctx, meta, bytes.NewReader(data))
	}
	return err
}

// Stat describes the footage of that name, or fails with ErrNotFound.
func (a *Archive) Stat(ctx context.Context, name string) (Footage, error) {
	b, err := a.open(ctx)
	if err != nil {
		return Footage{}, err
	}
	object, err := b.files.GetInfo(ctx, name)
	if err != nil {
		return Footage{}, notFound(err)
	}
	return describe(object)
}

func describe(object *jetstream.ObjectInfo) (Footage, error) {
	f := Footage{Name: object.Name, object: object}
	if path.Ext(f.Name) == modelSuffix {
		return f, ErrNotFound
	}
	if err := json.Unmarshal([]byte(object.Description), &f); err != nil && f.Format <= Format {
		return f, fmt.Errorf("the footage %s: %w", f.Name, err)
	}
	return f, checkFormat("the footage "+f.Name, f.Format)
}

// Read returns a file's bytes, or fails with ErrNotFound.
func (a *Archive) Read(ctx context.Context, name string) ([]byte, error) {
	b, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, transferPatience)
	defer cancel()
	data, err := b.files.GetBytes(ctx, name)
	return data, notFound(err)
}

func notFound(err error) error {
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return ErrNotFound
	}
	return err
}

// PutModel stores a model under its id.
func (a *Archive) PutModel(ctx context.Context, m *model.Model) error {
	file, err := m.Encode()
	if err != nil {
		return err
	}
	return a.putFile(ctx, jetstream.ObjectMeta{Name: m.ID + modelSuffix}, file)
}

// Model returns what PutModel stored.
func (a *Archive) Model(ctx context.Context, id string) (*model.Model, error) {
	file, err := a.Read(ctx, id+modelSuffix)
	if err != nil {
		return nil, err
	}
	return model.Read(bytes.NewReader(file))
}
