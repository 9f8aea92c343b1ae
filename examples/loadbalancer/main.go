// Command loadbalancer puts an Agent in an HTTP proxy, in front of backends of
// unequal speed, all on loopback. It learns to route by latency, and adapts
// when the fastest backend turns slow. Round-robin and least-connections run
// beside it, on backends of their own.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	clients = 16   // each sends its next request when the last is answered
	workers = 8    // of a backend; further requests queue
	window  = 1000 // requests behind a row of the table
	windows = 4    // before the slowdown, and after it
	slowed  = 40   // what the first backend's milliseconds become
)

var milliseconds = []int64{3, 6, 12, 24}

type backend struct {
	milliseconds, served atomic.Int64
	busy                 chan struct{}
}

func (b *backend) ServeHTTP(http.ResponseWriter, *http.Request) {
	b.busy <- struct{}{}
	time.Sleep(time.Duration(b.milliseconds.Load()) * time.Millisecond)
	<-b.busy
	b.served.Add(1)
}

// A row is what the clients saw of one window.
type row struct {
	mean, p95 float64 // in milliseconds
	toFirst   float64 // the share of requests that went to the first backend
}

// trial sends the whole load through one strategy.
func trial(ctx context.Context, pick strategy) (rows []row, err error) {
	transport := &http.Transport{MaxIdleConnsPerHost: clients}
	defer transport.CloseIdleConnections()
	proxy := &balancer{transport: transport, pick: pick, inFlight: make([]float64, len(milliseconds))}
	var backends []*backend
	for _, ms := range milliseconds {
		b := &backend{busy: make(chan struct{}, workers)}
		b.milliseconds.Store(ms)
		server := httptest.NewServer(b)
		defer server.Close()
		backends, proxy.hosts = append(backends, b), append(proxy.hosts, server.Listener.Addr().String())
	}
	front := httptest.NewServer(proxy)
	defer front.Close()

	for i := range 2 * windows {
		if i == windows {
			backends[0].milliseconds.Store(slowed)
		}
		r, err := load(ctx, &http.Client{Transport: transport}, front.URL)
		if err != nil {
			return nil, err
		}
		r.toFirst = float64(backends[0].served.Swap(0)) / window
		rows = append(rows, r)
	}
	return rows, nil
}

// load sends one window of requests.
func load(ctx context.Context, client *http.Client, url string) (r row, err error) {
	latencies := make([]float64, window)
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(clients)
	for i := range latencies {
		requests.Go(func() error {
			began := time.Now()
			err := get(ctx, client, url)
			latencies[i] = 1000 * time.Since(began).Seconds()
			return err
		})
	}
	err = requests.Wait()
	slices.Sort(latencies)
	for _, latency := range latencies {
		r.mean += latency / window
	}
	r.p95 = latencies[window*95/100]
	return r, err
}

func get(ctx context.Context, client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

// compare returns the rows of the agent, of round-robin and of least-connections.
func compare(ctx context.Context) (rows [3][]row, err error) {
	agent, err := newAgent(len(milliseconds))
	if err != nil {
		return rows, err
	}
	defer agent.Close()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	trials, ctx := errgroup.WithContext(ctx)
	for i, pick := range []strategy{learned(agent), roundRobin(), leastConnections} {
		trials.Go(func() (err error) {
			rows[i], err = trial(ctx, pick)
			return err
		})
	}
	err = trials.Wait()
	return rows, err
}

func main() {
	fmt.Printf("%d clients, and backends that take %v ms. This runs for about ten seconds.\n", clients, milliseconds)
	rows, err := compare(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print("Latency in ms as mean / 95th percentile, and the first backend's share:\n\n")
	fmt.Printf("%8s %22s %22s %22s\n", "requests", "agent", "round-robin", "least-connections")
	for i := range 2 * windows {
		if i == windows {
			fmt.Printf("-- the first backend now takes %d ms --\n", slowed)
		}
		fmt.Printf("%8d", (i+1)*window)
		for _, r := range rows {
			fmt.Printf("   %6.1f / %5.1f %4.0f%%", r[i].mean, r[i].p95, 100*r[i].toFirst)
		}
		fmt.Println()
	}
}
