package redisconn

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
)

func TestBatchesGoOneAtATimeInOrderAndWithinTheirSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent [][]int
		answers, failure := make(chan error), errors.New("down")
		b := Batcher[int]{MaxSize: 4, Send: func(items []int) error {
			sent = append(sent, items)
			return <-answers
		}}
		sizes := []int{1, 1, 3, 9, 2, 2}
		failed := make([]bool, len(sizes))
		for i, size := range sizes {
			go func() { failed[i] = errors.Is(b.Do(size, i), failure) }()
			synctest.Wait()
		}
		if len(sent) != 1 {
			t.Errorf("%d batches are out at once", len(sent))
		}
		for _, answer := range []error{nil, failure, nil, nil} {
			answers <- answer
		}
		synctest.Wait()
		if got, want := fmt.Sprint(sent, failed), "[[0] [1 2] [3] [4 5]] [false true true false false false]"; got != want {
			t.Errorf("batches and failures = %s, want %s", got, want)
		}
	})
}
