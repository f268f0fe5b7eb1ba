//go:build interop

package interop

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"gofs/internal/testcluster/wait"
)

var screenshots = flag.String("screenshots", "", "save pictures of the console in this `directory`")

// reboundHost stands for a site that has pointed its own name at a node's address.
const reboundHost = "rebound.test"

// tab is a tab of a headless Chromium, which can reach only loopback. An uncaught
// exception in its pages fails the test.
type tab struct {
	t         *testing.T
	ctx       context.Context
	downloads string
}

func newTab(t *testing.T) *tab {
	program, err := exec.LookPath("chromium")
	check(t, err)
	b := &tab{t: t, downloads: t.TempDir()}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP "+reboundHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	b.ctx, _ = chromedp.NewContext(ctx)
	messages := chromedp.Console(b.ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err == nil && message.IsException() {
				t.Errorf("the page has thrown %s", message)
			}
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the page shows:\n%.3000s", eval[string](b, "document.body.innerText"))
		}
		stopBrowser()
		watching.Wait()
	})
	b.do(chromedp.EmulateViewport(1280, 800))
	_, err = chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.downloads})
	check(t, err)
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

// eval runs JavaScript, in which %q puts a string.
func eval[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

// open loads an address afresh, as if it had been typed.
func (b *tab) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

func (b *tab) goTo(fragment string) {
	b.t.Helper()
	eval[string](b, `new Promise((done) => { addEventListener("hashchange", () => done(""), {once: true}); location.hash = %q })`, fragment)
}

func (b *tab) until(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	wait.Until(b.t, condition, func() bool { return eval[bool](b, "Boolean(%s)", condition) })
}

// see waits until the page shows all of phrases.
func (b *tab) see(phrases ...string) {
	b.t.Helper()
	for _, phrase := range phrases {
		b.until("document.body.innerText.includes(%q)", phrase)
	}
}

// click uses the mouse on the link or button that has this label, in any dialog that is open.
func (b *tab) click(label string) {
	b.t.Helper()
	var at []float64
	wait.Until(b.t, "there is "+label+" to click", func() bool {
		at = eval[[]float64](b, `[...(document.querySelector("dialog") ?? document).querySelectorAll("a, button")]
			.filter((e) => (e.ariaLabel ?? e.textContent) === %q && !e.closest("[aria-busy]")).slice(0, 1).flatMap((e) => {
				e.scrollIntoView({block: "nearest"});
				const box = e.getBoundingClientRect();
				return [box.x + box.width / 2, box.y + box.height / 2];
			})`, label)
		return len(at) > 0
	})
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// expectDownload waits for the one file that has been downloaded, and removes it.
func (b *tab) expectDownload(want string) {
	b.t.Helper()
	var files []string
	wait.Until(b.t, "a download has ended", func() bool {
		files, _ = filepath.Glob(b.downloads + "/[^.]*")
		return len(files) == 1 && !strings.HasSuffix(files[0], ".crdownload")
	})
	if got, err := os.ReadFile(files[0]); string(got) != want || err != nil {
		b.t.Errorf("%q has %d bytes, %.50q, %v; want %d", files[0], len(got), got, err, len(want))
	}
	check(b.t, os.Remove(files[0]))
}

// review checks that the page fits a phone and a desk, and takes any pictures.
func (b *tab) review(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		name  string
		width int64
	}{{"narrow", 390}, {"wide", 1280}} {
		b.do(chromedp.EmulateViewport(screen.width, 800))
		if eval[bool](b, "document.documentElement.scrollWidth > innerWidth") {
			b.t.Errorf("%s is too wide for a %s screen", name, screen.name)
		}
		for _, scheme := range []string{"dark", "light"} {
			if *screenshots == "" {
				break
			}
			_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			})
			check(b.t, err)
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			check(b.t, err)
			check(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+screen.name+"-"+scheme+".png"), picture, 0o644))
		}
	}
}
