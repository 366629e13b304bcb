package bus

import (
	"cmp"
	"errors"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// DefaultReplicas is the fewest copies that outlive the loss of one server.
const DefaultReplicas = 3

// Replicated creates a stream or bucket with the given number of copies. Zero
// means DefaultReplicas, or one on a lone server. A cluster that is short of
// servers gives an error, and never silently fewer copies.
func Replicated[T any](replicas int, create func(replicas int) (T, error)) (T, error) {
	made, err := create(cmp.Or(replicas, DefaultReplicas))
	if replicas == 0 && IsCode(err, server.JSStreamReplicasNotSupportedErr) {
		return create(1)
	}
	return made, err
}

// IsCode says whether JetStream answered with the given error.
func IsCode(err error, code server.ErrorIdentifier) bool {
	answer, ok := errors.AsType[*jetstream.APIError](err)
	return ok && answer.ErrorCode == jetstream.ErrorCode(code)
}
