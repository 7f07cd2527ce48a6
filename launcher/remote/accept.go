package remote

import (
	"crypto/ecdh"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// What start.sh and the gorun that it runs tell each other.
const (
	lineVariable     = "GORUN_LINE" // the digest of the build that is wanted, a colon, and gorun's public key
	otherBuildStatus = 126
)

// Accept returns this process's stream to the gorun that started it: the other end of [Start]'s, or
// else plain standard input and output. If Start wanted another build, the process exits.
func Accept() (io.ReadWriteCloser, error) {
	// Go kills a process that writes to a broken descriptor 1, and an agent has ranks to end first.
	descriptor, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	output := os.NewFile(uintptr(descriptor), "stdout")
	digest, gorunKey, isRemote := strings.Cut(os.Getenv(lineVariable), ":")
	if !isRemote {
		return stream{os.Stdin, output, output}, nil
	}
	os.Unsetenv(lineVariable)

	self, err := thisBuild()
	if err != nil || self.digest != digest {
		os.Exit(otherBuildStatus)
	}
	if entry := filepath.Dir(self.file.Name()); filepath.Base(entry) == digest {
		markUsed(entry)
		prune(filepath.Dir(entry))
	}
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(output, "\n%s%s\n", helloMark, publicText(key)); err != nil {
		return nil, err
	}
	line, err := secure(newTextConn(os.Stdin, output), tls.Client, key, gorunKey)
	if err != nil {
		return nil, fmt.Errorf("cannot secure the line to gorun: %w", err)
	}
	return stream{line, line, output}, nil
}
