package control

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func socketPrefix(purpose string) string { return filepath.Join(os.TempDir(), "gorun-"+purpose+"-") }

func listeningAddresses(purpose string) ([]string, error) {
	return filepath.Glob(socketPrefix(purpose) + "*")
}

func peerUser(fd int) (int, error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Uid), nil
}

// NewMemory returns an empty memory file, or nil on a system that has none.
func NewMemory() (*os.File, error) { return nil, nil }
