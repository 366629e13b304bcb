//go:build cgo

// Command streamrec-cv does streamrec's OpenCV work in a process of its own.
// streamrec starts it when needed, through package internal/cv.
package main

import (
	"fmt"
	"net/rpc"
	"os"

	"github.com/streamrec/streamrec/internal/cv"
)

// service holds the methods that package cv calls.
type service struct {
	capture capture
	pyramid pyramid
	nets    nets
}

func main() {
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve() error {
	requests, replies := os.NewFile(cv.RequestFD, "requests"), os.NewFile(cv.ReplyFD, "replies")
	if info, err := requests.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return fmt.Errorf("%s is a helper that streamrec starts by itself; run streamrec instead", cv.Program)
	}
	if err := useOneThread(); err != nil {
		return fmt.Errorf("limiting OpenCV to one thread: %w", err)
	}
	if err := rpc.RegisterName(cv.Service, &service{}); err != nil {
		return err
	}
	rpc.ServeConn(parent{replies, requests})
	return nil
}

// parent is the connection to streamrec.
type parent struct {
	*os.File
	requests *os.File
}

// Read exits once the parent has gone. The RPC server would first wait for its calls, and a capture may never return.
func (p parent) Read(b []byte) (int, error) {
	n, err := p.requests.Read(b)
	if err != nil {
		os.Exit(0)
	}
	return n, nil
}
