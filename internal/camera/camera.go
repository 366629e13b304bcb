// Package camera gets compressed pictures from cameras on the network, over
// RTSP or HTTP. It neither decodes nor reconnects.
package camera

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/streamrec/streamrec/internal/video"
)

// ErrPassword means that the camera did not let us in.
var ErrPassword = errors.New("the camera refused the login: the user or password is wrong or missing")

var errHungUp = errors.New("the camera closed the connection")

// Conn is one connection to a camera. It fails once the context that it was dialled with ends.
type Conn interface {
	// Codec is what the packets hold.
	Codec() video.Codec
	// Play gives each picture to deliver as soon as it is complete, one at a
	// time, and returns why no more come.
	Play(deliver func(video.Packet)) error
	Close()
}

// explainStatus puts a refusal in words. RTSP and HTTP share these codes.
func explainStatus(code int, text string) error {
	switch code {
	case http.StatusUnauthorized, http.StatusForbidden:
		return ErrPassword
	case http.StatusNotFound:
		return errors.New("the camera has no stream at this path (404)")
	}
	return fmt.Errorf("the camera answered %d %s", code, text)
}
