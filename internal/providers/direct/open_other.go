//go:build !unix

package direct

import "net"

// Supported says that this system can tell whether an idle connection is still open.
const Supported = false

func stillOpen(net.Conn) bool { return false }
