package providers

import (
	"bytes"
	"net"
	"runtime"
	"sync"
)

// maxBatch is how much may wait to be sent before a write blocks, as it does on a full socket.
const maxBatch = 128 << 10

var batches = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// batchConn joins writes that come close together into one system call. net/http makes one for a
// request's headers and one for each 16 KB of its body, and they are the dearest part of sending it.
// As with the kernel's own buffer, a failure shows in a later write and in reads. Close drops what waits.
type batchConn struct {
	net.Conn

	mu sync.Mutex
	// taken is signalled when the sender takes the batch that waits.
	taken   sync.Cond
	waiting *bytes.Buffer
	sending bool
	err     error
}

func newBatchConn(conn net.Conn) *batchConn {
	c := &batchConn{Conn: conn}
	c.taken.L = &c.mu
	return c
}

func (c *batchConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.waiting != nil && c.waiting.Len() >= maxBatch {
		c.taken.Wait()
	}
	if c.err != nil {
		return 0, c.err
	}
	if c.waiting == nil {
		c.waiting = batches.Get().(*bytes.Buffer)
	}
	if !c.sending {
		c.sending = true
		go c.send()
	}
	return c.waiting.Write(p)
}

// send runs until nothing waits. It sets no timer: it only lets the goroutines that are ready to write go first.
func (c *batchConn) send() {
	runtime.Gosched()
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.waiting != nil {
		batch, err := c.waiting, c.err
		c.waiting = nil
		c.taken.Broadcast()
		c.mu.Unlock()
		if err == nil {
			_, err = c.Conn.Write(batch.Bytes())
		}
		batch.Reset()
		batches.Put(batch)
		c.mu.Lock()
		c.err = err
	}
	c.sending = false
}
