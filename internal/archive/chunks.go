package archive

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The object store keeps a file in a stream: first its chunks under its NUID, and then its description under its name.
const (
	filesStream         = "OBJ_" + filesBucket
	chunkSubjects       = "$O." + filesBucket + ".C."
	descriptionSubjects = "$O." + filesBucket + ".M."
)

// erase overwrites a file's chunks one by one, since a purge leaves them in the stream's files for a while.
func (b *buckets) erase(ctx context.Context, f Footage) error {
	for {
		chunk, err := b.fileStream.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(chunkSubjects+f.object.NUID))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return b.remove(ctx, f)
		} else if err != nil {
			return err
		}
		if err := b.fileStream.SecureDeleteMsg(ctx, chunk.Sequence); err != nil {
			return err
		}
	}
}

// remove purges a file's subjects, because the object store's Delete leaves a marker for ever.
func (b *buckets) remove(ctx context.Context, f Footage) error {
	if err := b.fileStream.Purge(ctx, jetstream.WithPurgeSubject(chunkSubjects+f.object.NUID)); err != nil {
		return err
	}
	return b.fileStream.Purge(ctx, jetstream.WithPurgeSubject(descriptionSubjects+base64.URLEncoding.EncodeToString([]byte(f.Name))))
}

// removeFragments purges the chunks of files that a stop or a crash cut short, once they have reached an age.
func (b *buckets) removeFragments(ctx context.Context, age time.Duration) error {
	// Info changes its stream's handle, so the shared one will not do.
	s, err := b.js.Stream(ctx, filesStream)
	if err != nil {
		return err
	}
	info, err := s.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return err
	}
	fragments, files := map[string]bool{}, 0
	for subject := range info.State.Subjects {
		if strings.HasPrefix(subject, chunkSubjects) {
			fragments[subject] = true
		} else {
			files++
		}
	}
	if len(fragments) <= files {
		return nil
	}
	objects, err := b.objects(ctx, jetstream.ListObjectsShowDeleted())
	// A list that is short of a file would make a fragment of it.
	if err != nil || len(objects) < files {
		return err
	}
	for _, object := range objects {
		delete(fragments, chunkSubjects+object.NUID)
	}
	for subject := range fragments {
		last, err := s.GetLastMsgForSubject(ctx, subject)
		if err == nil && info.TimeStamp.Sub(last.Time) > age {
			err = s.Purge(ctx, jetstream.WithPurgeSubject(subject))
		}
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err
		}
	}
	return nil
}

func (b *buckets) objects(ctx context.Context, options ...jetstream.ListObjectsOpt) ([]*jetstream.ObjectInfo, error) {
	objects, err := b.files.List(ctx, options...)
	if errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil
	}
	return objects, err
}
