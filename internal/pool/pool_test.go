package pool

import (
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryTaskRunsOnceAndSharesDoNotOverlap(t *testing.T) {
	for _, threads := range []int{1, 2, 5} {
		p := New(threads)
		busy := make([]atomic.Bool, threads)
		for round := range 300 {
			runs := make([]int, round%11)
			p.Run(len(runs), func(task, share int) {
				if busy[share].Swap(true) {
					t.Errorf("share %d ran twice at once", share)
				}
				if round%50 == 0 { // long enough for the others to fall asleep
					time.Sleep(4 * patience)
				}
				runs[task]++
				busy[share].Store(false)
			})
			for task, n := range runs {
				if n != 1 {
					t.Fatalf("%d threads: task %d ran %d times", threads, task, n)
				}
			}
		}
		p.Close()
	}
}
