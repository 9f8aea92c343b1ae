package main

import (
	"log"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"
	"time"

	"github.com/hba2c/hba2c"
)

// A strategy picks a backend, given the requests in flight at each. It hears
// how long the request took through done.
type strategy func(inFlight []float64) (backend int, done func(time.Duration))

func roundRobin() strategy {
	turn := 0
	return func(inFlight []float64) (int, func(time.Duration)) {
		turn++
		return turn % len(inFlight), func(time.Duration) {}
	}
}

func leastConnections(inFlight []float64) (int, func(time.Duration)) {
	return slices.Index(inFlight, slices.Min(inFlight)), func(time.Duration) {}
}

func newAgent(backends int) (*hba2c.Agent, error) {
	spec := hba2c.Spec{
		Observation: []hba2c.Field{hba2c.Box("in_flight", 0, clients, backends)},
		Action:      []hba2c.Field{hba2c.Discrete("backend", backends)},
	}
	// An update every 128 requests, so that a change shows within a few hundred.
	return hba2c.NewAgent(spec, hba2c.Config{Lanes: 1, Horizon: 128}, hba2c.AgentOptions{})
}

// learned is told nothing of the backends' speeds. Its reward is minus the latency.
func learned(agent *hba2c.Agent) strategy {
	var action hba2c.Action
	return func(inFlight []float64) (int, func(time.Duration)) {
		decision, err := agent.Decide(&action, inFlight, nil)
		if err != nil {
			log.Print(err)
			return leastConnections(inFlight)
		}
		return action.Discrete[0], func(latency time.Duration) {
			if err := agent.Report(decision, -latency.Seconds()); err != nil {
				log.Print(err)
			}
		}
	}
}

// failure is the latency that a failed request counts as. Its own would make a
// backend that refuses everything look the fastest.
const failure = 200 * time.Millisecond

// A balancer is a reverse proxy in front of several backends.
type balancer struct {
	hosts     []string
	transport http.RoundTripper

	mu       sync.Mutex
	pick     strategy
	inFlight []float64
}

func (b *balancer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	backend, done := b.pick(b.inFlight)
	b.inFlight[backend]++
	b.mu.Unlock()

	began, failed := time.Now(), true
	defer func() {
		b.mu.Lock()
		b.inFlight[backend]--
		b.mu.Unlock()
		if failed {
			done(failure)
		} else {
			done(time.Since(began))
		}
	}()
	proxy := httputil.ReverseProxy{
		Transport: b.transport,
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", b.hosts[backend] },
		ModifyResponse: func(r *http.Response) error {
			failed = r.StatusCode >= http.StatusInternalServerError
			return nil
		},
	}
	proxy.ServeHTTP(w, r)
}
