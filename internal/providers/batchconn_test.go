package providers

import (
	"bytes"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
)

func TestWritesThatWaitGoOutAsOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe() // One read gets no more than one write.
		conn := newBatchConn(near)
		defer conn.Close()
		for _, piece := range []string{"first", "headers", " and ", "body"} {
			_, _ = io.WriteString(conn, piece)
			synctest.Wait()
		}
		for _, want := range []string{"first", "headers and body"} {
			got := make([]byte, 100)
			if n, err := far.Read(got); string(got[:n]) != want {
				t.Errorf("read %q (%v), want %q", got[:n], err, want)
			}
		}
	})
}

func TestManyBatchesArriveWholeAndInOrder(t *testing.T) {
	near, far := net.Pipe()
	conn := newBatchConn(near)
	defer conn.Close()
	var want []byte
	for i := range 250 {
		want = append(want, bytes.Repeat([]byte{byte(i)}, 10_000)...)
	}
	go func() { _, _ = io.CopyBuffer(conn, io.LimitReader(bytes.NewReader(want), 1<<30), make([]byte, 7000)) }()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(far, got); err != nil || !bytes.Equal(got, want) {
		t.Errorf("other bytes arrived than were written (%v)", err)
	}
}

func TestAPeerThatDoesNotReadBlocksTheWriterUntilClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, _ := net.Pipe()
		conn, written, failure := newBatchConn(near), make(chan int, 100), make(chan error)
		go func() {
			for {
				n, err := conn.Write(make([]byte, maxBatch/4))
				if err != nil {
					failure <- err
					return
				}
				written <- n
			}
		}()
		synctest.Wait()
		if len(written) > 8 {
			t.Errorf("%d quarters of a batch were taken, want at most two batches", len(written))
		}
		_ = conn.Close()
		if err := <-failure; !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("the write ended with %v, want the connection's error", err)
		}
	})
}
