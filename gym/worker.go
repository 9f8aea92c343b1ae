package gym

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hba2c/hba2c"
)

var (
	//go:embed boot.py
	bootSource string
	//go:embed hba2c_spaces.py
	spacesSource string
	//go:embed hba2c_worker.py
	workerSource string
)

// The operations of hba2c_worker.py, which describes the messages.
const (
	opOpen uint32 = iota
	opMake
	opReset
	opStep
	opRender
	opClose
)

// Importing Gymnasium from a cold disk can be slow, whatever a step takes.
const startTimeout = 2 * time.Minute

// workerDefaults keep each worker to one core, and off the display and the sound card.
var workerDefaults = []string{
	"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1",
	"PYGAME_HIDE_SUPPORT_PROMPT=1", "SDL_AUDIODRIVER=dummy", "SDL_VIDEODRIVER=dummy",
}

// A worker is one Python process.
type worker struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	pipe     *os.File
	replies  *bufio.Reader
	timeout  time.Duration
	watchdog *time.Timer
	timedOut atomic.Bool
	exited   chan struct{}

	mu     sync.Mutex
	header [8]byte
	dead   error
}

// startWorker returns the worker even with an error, if it must be closed.
func startWorker(ctx context.Context, opts Options, open []byte) (w *worker, description []byte, err error) {
	cmd := exec.Command(opts.Python, "-c", bootSource, spacesSource, workerSource)
	cmd.Env = slices.Concat(workerDefaults, os.Environ()) // the later wins
	cmd.Stderr, cmd.WaitDelay = opts.Output, time.Second
	confine(cmd)
	w = &worker{cmd: cmd, timeout: opts.Timeout, exited: make(chan struct{})}
	if err := w.launch(); err != nil {
		return nil, nil, fmt.Errorf("cannot run Python (%w): install Python 3 with `pip install gymnasium`, or name an interpreter with --python", err)
	}
	go func() {
		_ = cmd.Wait() // its outcome is in ProcessState
		kill(cmd)      // what the worker started may still hold the pipe open
		close(w.exited)
	}()
	w.watchdog = time.AfterFunc(max(startTimeout, w.timeout), func() {
		w.timedOut.Store(true)
		kill(cmd)
	})
	defer context.AfterFunc(ctx, func() { kill(cmd) })()
	if err := w.awaitReady(opts); err != nil {
		return w, nil, err
	}
	description, err = w.call(append(newRequest(nil, opOpen, 0, 0), open...), nil, w.timeout)
	return w, description, err
}

// launch starts the process, on pipes of our own. Wait would close a StdoutPipe
// before the last reply is read.
func (w *worker) launch() error {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	replies, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, requests.Close())
	}
	defer stdout.Close()
	w.cmd.Stdin, w.cmd.Stdout = stdin, stdout
	if err := w.cmd.Start(); err != nil {
		return errors.Join(err, requests.Close(), replies.Close())
	}
	w.requests, w.pipe, w.replies = quiet(requests), replies, bufio.NewReaderSize(quiet(replies), 1<<16)
	return nil
}

// awaitReady passes on whatever Python printed before the worker took over its output.
func (w *worker) awaitReady(opts Options) error {
	printed, err := w.replies.ReadString(0)
	fmt.Fprint(opts.Output, strings.TrimSuffix(printed, "\x00"))
	var line string
	if err == nil {
		line, err = w.replies.ReadString('\n')
	}
	if err != nil {
		return w.died(startTimeout)
	}
	if module, missing := strings.CutPrefix(strings.TrimSpace(line), "hba2c-missing "); missing {
		return fmt.Errorf("%s has no module %q: run `%[1]s -m pip install gymnasium`, or name another interpreter with --python", opts.Python, module)
	}
	return nil
}

// newRequest starts a request in buffer. Call fills in the size of the body.
func newRequest(buffer []byte, operation, batch uint32, lanes int) []byte {
	buffer = buffer[:0]
	for _, word := range [...]uint32{operation, batch, uint32(lanes), 0} {
		buffer = binary.LittleEndian.AppendUint32(buffer, word)
	}
	return buffer
}

// call sends a request and returns the reply's body, in buffer if it fits.
func (w *worker) call(request, buffer []byte, timeout time.Duration) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dead != nil {
		return nil, w.dead
	}
	w.watchdog.Reset(timeout)
	defer w.watchdog.Stop()
	binary.LittleEndian.PutUint32(request[12:], uint32(len(request)-16))
	_, err := w.requests.Write(request)
	if err == nil {
		_, err = io.ReadFull(w.replies, w.header[:])
	}
	if err == nil {
		size := int(binary.LittleEndian.Uint32(w.header[4:]))
		buffer = slices.Grow(buffer[:0], size)[:size]
		_, err = io.ReadFull(w.replies, buffer)
	}
	switch {
	case err != nil:
		return nil, w.died(timeout)
	case w.header[0] != 0:
		return nil, parseFailure(buffer)
	}
	return buffer, nil
}

func parseFailure(body []byte) error {
	var failure struct {
		Lane    int
		Message string
	}
	err := json.Unmarshal(body, &failure)
	return &hba2c.LaneError{Lane: failure.Lane, Err: cmp.Or(err, errors.New(failure.Message))}
}

// died says why the worker's pipe has closed.
func (w *worker) died(timeout time.Duration) error {
	w.awaitExit()
	w.dead = fmt.Errorf("the Python worker ended (%v)", w.cmd.ProcessState)
	if w.timedOut.Load() {
		w.dead = fmt.Errorf("the Python worker timed out after %v, and was stopped: if the environment is that slow, raise --env-timeout", timeout)
	}
	return w.dead
}

// awaitExit gives the worker a moment to run its exit handlers.
func (w *worker) awaitExit() {
	select {
	case <-w.exited:
	case <-time.After(2 * time.Second):
		kill(w.cmd)
		<-w.exited
	}
}

func (w *worker) close() error {
	w.requests.Close() // the worker ends when its requests do
	w.awaitExit()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watchdog.Stop()
	w.dead = cmp.Or(w.dead, errors.New("the task is closed"))
	w.pipe.Close()
	return nil
}

// alive reports whether the worker can still be called.
func (w *worker) alive() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.dead == nil
}
