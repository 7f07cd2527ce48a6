package control

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// socketPrefix gives abstract names, which vanish with their process however it ends.
func socketPrefix(purpose string) string { return fmt.Sprintf("@gorun-%s-%d-", purpose, os.Geteuid()) }

func listeningAddresses(purpose string) ([]string, error) {
	table, err := os.ReadFile("/proc/net/unix")
	prefix := socketPrefix(purpose)
	addresses := slices.DeleteFunc(strings.Fields(string(table)), func(field string) bool { return !strings.HasPrefix(field, prefix) })
	slices.Sort(addresses)
	return slices.Compact(addresses), err
}

func peerUser(fd int) (int, error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Uid), nil
}

// NewMemory returns an empty memory file, or nil on a system that has none.
func NewMemory() (*os.File, error) {
	fd, err := unix.MemfdCreate("gorun", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "gorun"), nil
}
