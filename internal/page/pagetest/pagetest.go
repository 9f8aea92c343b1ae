// Package pagetest checks pages in headless Chromium.
package pagetest

import (
	"context"
	_ "embed"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/hba2c/hba2c/internal/testtools"
)

// Markup is a name that [Check] notices if a page fails to keep it as text.
const Markup = `"></text></svg><b id=injected>&amp;`

//go:embed inspect.js
var inspect string

// A View is what a page shows.
type View struct {
	Text           string // as the reader sees it, with folded tables opened
	Charts, Images int
	Faults         []string
}

// Check opens an HTML file at desktop and phone widths, and fails the test for
// each fault: sideways overflow, chart text that is tiny or cut off, a broken
// image, a request for anything else, or markup that package page does not write.
// If HBA2C_SCREENSHOTS names a folder, it leaves pictures of the page there.
func Check(t testing.TB, path string) View {
	t.Helper()
	view := Open(t, path)
	for _, fault := range view.Faults {
		t.Errorf("%s: %s", filepath.Base(path), fault)
	}
	return view
}

// Open is [Check] without the verdict.
func Open(t testing.TB, path string) (view View) {
	t.Helper()
	path, err := filepath.Abs(path)
	must(t, err)
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
	var mu sync.Mutex
	var faults []string
	report := func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		faults = append(faults, fmt.Sprintf(format, args...))
	}
	ctx := browser(t, func(event any) {
		if e, ok := event.(*network.EventRequestWillBeSent); ok && e.Type != "Document" && !strings.HasPrefix(e.Request.URL, "data:") {
			report("it requests %s", e.Request.URL)
		}
	})
	for _, width := range []int64{1280, 360} {
		must(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate(address)))
		screenshot(ctx, t, width)
		view, err = chromedp.Run(ctx, chromedp.Evaluate[View](inspect))
		must(t, err)
		for _, fault := range view.Faults {
			report("at %d px, %s", width, fault)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	view.Faults = faults
	return view
}

func browser(t testing.TB, listen func(event any)) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testtools.Program(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium's sandbox refuses root
		chromedp.StartTimeout(2*time.Minute),
	)
	ctx, stopTimer := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(listen))
	t.Cleanup(func() { closeTab(); stopBrowser(); stopTimer() })
	return ctx
}

func screenshot(ctx context.Context, t testing.TB, width int64) {
	if dir := os.Getenv("HBA2C_SCREENSHOTS"); dir != "" {
		png, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
		must(t, err)
		name := fmt.Sprintf("%s-%d.png", strings.ReplaceAll(t.Name(), "/", "-"), width)
		must(t, os.WriteFile(filepath.Join(dir, name), png, 0o666))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
