package web_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/streamrec/streamrec"
	"github.com/streamrec/streamrec/graph"
	"github.com/streamrec/streamrec/internal/dataset"
	"github.com/streamrec/streamrec/internal/experiment"
	"github.com/streamrec/streamrec/internal/synthetic"
	"github.com/streamrec/streamrec/stages"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of each screen")

type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on the PATH; scripts/need chromium installs it")
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience), chromedp.StartTimeout(patience),
		chromedp.Env("XDG_CONFIG_HOME="+t.TempDir(), "XDG_CACHE_HOME="+t.TempDir()),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func eval[T any](b browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b.t, err)
	return value
}

func (b browser) await(condition string) {
	b.t.Helper()
	await(b.t, condition, func() bool { return eval[bool](b, "Boolean("+condition+")") })
}

// with finds the element that a selector matches and whose text holds some words.
func with(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.textContent.includes(%q))", selector, text)
}

// press reaches a control with the Tab key alone, and presses Enter.
func (b browser) press(selector, text string) {
	b.t.Helper()
	b.await(with(selector, text))
	for range 60 {
		if eval[bool](b, "document.activeElement === "+with(selector, text)) {
			b.do(chromedp.KeyEvent(kb.Enter))
			return
		}
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("Tab does not reach %s %q", selector, text)
}

// look checks that the screen fits a phone.
func (b browser) look(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1200} {
		b.do(chromedp.EmulateViewport(width, 800))
		if wide := eval[int64](b, "document.documentElement.scrollWidth"); wide > width {
			b.t.Errorf("%s is %d wide at a width of %d", name, wide, width)
		}
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			must(b.t, err)
			must(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600))
		}
	}
}

// jumpyModel takes falls for fights, as a starter model would some habit of a site.
func jumpyModel(t *testing.T) *graph.Model {
	dir := t.TempDir()
	must(t, synthetic.WriteSet(t.Context(), dir, 7, 1))
	must(t, os.Rename(filepath.Join(dir, "fall"), filepath.Join(dir, "fight", "fall")))
	set, err := dataset.Read(dir)
	must(t, err)
	e := experiment.Experiment{Set: set, Seed: 1, Pipeline: func(m *graph.Model) (*graph.Pipeline, error) {
		return streamrec.Load("", graph.Options{Model: m, NoModel: m == nil, Set: map[string]string{"parts.gaussians": "16", "parts.dim": "16"}})
	}}
	m, err := e.Train(t.Context())
	must(t, err)
	return m
}

func TestAnOperatorTeachesAFalseAlarmAway(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	base := jumpyModel(t)
	s := start(t, "record: true", graph.Options{Model: base})
	scene := func(action synthetic.Action) synthetic.Scene {
		act := synthetic.Act{Action: action, Onset: 2 * time.Second, Duration: time.Minute, Waiting: true}
		return synthetic.Scene{Seed: 7, Duration: 5 * time.Second, Acts: []synthetic.Act{act}}
	}
	// replay returns once a camera's stages have ended.
	replay := func(camera string, action synthetic.Action) {
		must(t, s.play(camera, time.Now(), scene(action).Frames()).End(t.Context()))
	}
	events := func(camera string) []row { return get[list](s, "/api/events?camera="+camera).Rows }

	// See a camera, whose name is no markup.
	const camera = "<b>lobby"
	began, still := time.Now(), scene(synthetic.Fall)
	still.Duration = time.Millisecond
	s.play(camera, began, still.Frames())
	b.do(chromedp.EmulateViewport(1200, 800), chromedp.Navigate(s.PageURL()))
	b.await(with(".card", camera) + "?.querySelector('img').naturalWidth")
	b.look("live")
	b.press(".card", camera)
	b.await(with("h1", camera))
	await(t, "the scores", func() bool {
		began = began.Add(time.Second / synthetic.Rate)
		s.play(camera, began, still.Frames())
		return eval[bool](b, with("section", "Scores")+".textContent.includes('fight')")
	})
	publisher := s.play(camera, began.Add(time.Second/synthetic.Rate), scene(synthetic.Fall).Frames())
	b.look("camera")
	must(t, publisher.End(t.Context()))

	// Get its event, play the clip, and mark it wrong.
	b.press("nav a", "Events")
	b.await(with(".card", "▶ clip") + "?.querySelector('img').naturalWidth")
	b.look("events")
	b.press(".card", "fight")
	b.await("document.querySelector('dialog video')?.currentTime > 0.3")
	b.look("review")
	b.press("dialog button", "Wrong")
	b.await(with(".card", "marked wrong"))

	// Retrain, and approve.
	b.press("nav a", "Teach")
	b.press("button", "Retrain")
	b.await("document.querySelector('table, main .error:not(:empty)')")
	if result := eval[string](b, "document.querySelector('section').innerText"); !strings.Contains(result, "normal\t1\t0\t1") {
		t.Fatalf("retraining gave:\n%s", result)
	}
	b.look("teach")
	b.press("button", "Use the new model")
	b.await(with("button", "Roll back"))

	// Events are stored in order, so once the fight is listed, an event of the replay would be.
	replay("replay", synthetic.Fall)
	replay("brawl", synthetic.Fight)
	await(t, "the true event", func() bool { return len(events("brawl")) > 0 })
	if e := events("brawl")[0].Event; len(events("replay")) > 0 || e.Label != "fight" || e.Model == base.ID {
		t.Errorf("the replay gave %d events, and the fight %+v", len(events("replay")), e)
	}

	b.press("button", "Roll back")
	b.await(with("p", "the pipeline's own"))
	replay("again", synthetic.Fall)
	await(t, "the old model's false alarm", func() bool { return len(events("again")) > 0 })
}

func TestMasksAndZonesAreDrawnByMouseAndKeyboard(t *testing.T) {
	t.Parallel()
	b := openBrowser(t)
	s := start(t, triggered+"access: {users: {anna: {password: twelve-letters, right: administer}}}", graph.Options{})
	s.user, s.password = "anna", "twelve-letters"
	s.picture("lobby", s.ticker("lobby"))
	b.do(chromedp.EmulateViewport(1200, 900), chromedp.Navigate("http://anna:twelve-letters@"+s.HTTPAddr+"#camera?name=lobby"))

	b.press("button", "Draw a mask")
	box := eval[struct{ X, Y, Width, Height float64 }](b, "document.querySelector('canvas').getBoundingClientRect().toJSON()")
	for _, corner := range [][2]float64{{0.005, 0.005}, {0.995, 0.005}, {0.995, 0.995}} {
		b.do(chromedp.MouseClickXY(box.X+corner[0]*box.Width, box.Y+corner[1]*box.Height))
	}
	b.press("button", "Finish")
	b.await(with("span", "Mask 1"))

	b.do(chromedp.KeyEvent(kb.Tab + "door" + kb.Enter))
	b.await("document.activeElement.matches('canvas')")
	b.do(chromedp.KeyEvent(" " + kb.ArrowLeft + " " + kb.ArrowUp + " " + kb.Enter))
	b.press("button", "only in these zones")
	b.await(with("button", "anywhere"))

	d := get[stages.Drawing](s, "/api/drawing?camera=lobby")
	if len(d.Masks) != 1 || !slices.Equal(d.Masks[0], [][2]float32{{0, 0}, {1, 0}, {1, 1}}) ||
		!slices.Equal(d.Zones["door"], [][2]float32{{1, 1}, {0.98, 1}, {0.98, 0.98}}) || !d.Require {
		t.Errorf("got %+v", d)
	}
}
