// Package parallel spreads independent experiments over the cores.
package parallel

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Map returns job(0) … job(n-1), or the first error. No job starts after an
// error, or once ctx is cancelled.
func Map[T any](ctx context.Context, n int, job func(ctx context.Context, i int) (T, error)) ([]T, error) {
	results := make([]T, n)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = job(ctx, i)
			}
			return err
		})
	}
	return results, group.Wait()
}
