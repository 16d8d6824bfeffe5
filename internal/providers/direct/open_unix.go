//go:build unix

package direct

import (
	"errors"
	"net"
	"syscall"
)

// Supported says that this system can tell whether an idle connection is still open.
const Supported = true

// stillOpen reads without waiting. An idle connection has nothing to read, not even its end.
func stillOpen(c net.Conn) (open bool) {
	socket, err := c.(syscall.Conn).SyscallConn()
	if err != nil {
		return false
	}
	err = socket.Control(func(fd uintptr) {
		var one [1]byte
		_, err := syscall.Read(int(fd), one[:])
		open = errors.Is(err, syscall.EAGAIN)
	})
	return open && err == nil
}
