// Package scaffold writes a first pipeline for some cameras.
package scaffold

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/config"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/camera"
)

//go:embed pipeline.tmpl
var pipelineTemplate string

// probesAtOnce spares a recorder that serves many of the cameras.
const probesAtOnce = 16

// Camera is one source of the new pipeline.
type Camera struct {
	Name, Type string
	URL        config.URL
	// Note says what a probe found.
	Note string
	// SecretFile, relative to the pipeline, holds a URL that may be secret.
	SecretFile string
}

// Cameras checks arguments of the form URL or NAME=URL. It names the former as "streamrec run" would.
func Cameras(args []string) ([]Camera, error) {
	if len(args) == 0 {
		return nil, errors.New("no URL is given")
	}
	cameras, urls := make([]Camera, len(args)), make([]string, len(args))
	for i, arg := range args {
		name, url, named := strings.Cut(arg, "=")
		if !named || strings.Contains(name, "://") {
			name, url = "", arg
		}
		scheme, _, _ := strings.Cut(strings.ToLower(url), "://")
		typ, ok := map[string]string{"rtsp": "rtsp", "rtsps": "rtsp", "http": "mjpeg", "https": "mjpeg"}[scheme]
		if !ok {
			return nil, fmt.Errorf("URL %d must start with rtsp://, rtsps://, http:// or https://", i+1)
		}
		cameras[i], urls[i] = Camera{Name: name, Type: typ, URL: config.URL(url), Note: "not tested"}, url
	}
	p, err := streamrec.Load("", graph.Options{Inputs: urls, NoModel: true})
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for i, name := range p.Names(graph.KindSource) {
		name = cmp.Or(cameras[i].Name, name)
		if taken[name] {
			return nil, fmt.Errorf("two cameras are named %q", name)
		}
		if len(name) > graph.MaxCameraName || !utf8.ValidString(name) {
			return nil, fmt.Errorf("name %d must be at most %d bytes of UTF-8", i+1, graph.MaxCameraName)
		}
		cameras[i].Name, taken[name] = name, true
	}
	return cameras, nil
}

// Probe fills in the notes, and reports every camera that sends no video.
func Probe(ctx context.Context, cameras []Camera, timeout time.Duration) error {
	faults := make([]error, len(cameras))
	var probes errgroup.Group
	probes.SetLimit(probesAtOnce)
	for i, c := range cameras {
		probes.Go(func() error {
			if sample, err := camera.Probe(ctx, c.URL.Reveal(), timeout); err != nil {
				faults[i] = fmt.Errorf("camera %q: %w", c.Name, err)
			} else {
				cameras[i].Note = fmt.Sprintf("%s, about %.0f frames a second", sample.Codec, sample.Rate)
			}
			return nil
		})
	}
	return errors.Join(probes.Wait(), errors.Join(faults...))
}

// Write puts the secret URLs into a new folder beside path, and gives the pipeline's text to save.
func Write(cameras []Camera, path string, save func(text string) error) (err error) {
	folder, made := strings.TrimSuffix(path, filepath.Ext(path))+"-secrets", false
	defer func() {
		if err != nil && made {
			err = errors.Join(err, os.RemoveAll(folder))
		}
	}()
	for i, c := range cameras {
		if c.URL.String() == c.URL.Reveal() {
			continue
		}
		if !made {
			if err := os.Mkdir(folder, 0o700); err != nil {
				return fmt.Errorf("the cameras' logins need a new folder: %w", err)
			}
			made = true
		}
		name := fmt.Sprintf("camera-%d.url", i+1)
		cameras[i].SecretFile = filepath.Join(filepath.Base(folder), name)
		if err := os.WriteFile(filepath.Join(folder, name), []byte(c.URL.Reveal()+"\n"), 0o600); err != nil {
			return err
		}
	}
	var text strings.Builder
	t := template.Must(template.New("").Funcs(template.FuncMap{"quote": config.Quote}).Parse(pipelineTemplate))
	if err := t.Execute(&text, cameras); err != nil {
		return err
	}
	return save(text.String())
}
