// Package guest runs a test on an emulated machine that has a real verbs device, in software.
// It is not part of the public API.
//
// The guest has the device rxe0 at 10.77.0.1, no other network, and this machine's files,
// read-only. It shows whether code is right, and says nothing of its speed.
package guest

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorun-mpi/gorun/internal/testbed"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

//go:embed init.sh
var initScript []byte

// drivers give the guest its files, a network interface, and RDMA over that.
var drivers = []string{"virtio_pci", "9pnet_virtio", "9p", "dummy", "crc32_generic", "rdma_rxe", "rdma_ucm"}

// Run boots a guest and runs a shell script as root, in a folder where ./program is a copy of the
// running test, beside these commands of the module, such as "launcher/gorun". It returns the
// console's output, and fails the test if the script fails.
func Run(t *testing.T, script string, commands ...string) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the guest runs this machine's own programs, so both must be linux/amd64")
	}
	qemu := testenv.Program(t, "qemu-system-x86_64")
	parts := filepath.Join(os.Getenv("HOME"), ".cache/gorun/guest")
	kernels, _ := filepath.Glob(parts + "/boot/vmlinuz-*")
	if len(kernels) == 0 {
		testenv.Missing(t, "no guest kernel; .ci/install.d/fabric.sh unpacks one")
	}
	_, version, _ := strings.Cut(kernels[0], "/vmlinuz-")
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	console, err := exec.CommandContext(ctx, qemu,
		"-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "2G", "-nic", "none", "-no-reboot",
		"-display", "none", "-serial", "stdio",
		"-kernel", kernels[0], "-initrd", packInitrd(t, parts, version, script, commands),
		"-append", "console=ttyS0 quiet panic=-1 mitigations=off",
		"-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
	).CombinedOutput()
	output := strings.ReplaceAll(string(console), "\r", "")
	if err != nil || !strings.Contains(output, "guest: exit status 0\n") {
		t.Fatalf("the guest failed (%v):\n%s", err, output)
	}
	return output
}

func packInitrd(t *testing.T, parts, version, script string, commands []string) string {
	folder := t.TempDir()
	must := func(data []byte, err error) []byte {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	names := []string{"modules", "files"}
	for _, name := range names {
		must(nil, os.Mkdir(filepath.Join(folder, name), 0o755))
	}
	add := func(name string, data []byte) {
		must(nil, os.WriteFile(filepath.Join(folder, name), data, 0o755))
		names = append(names, name)
	}
	add("init", initScript)
	add("files/job", []byte(script))
	add("busybox", must(os.ReadFile(parts+"/bin/busybox")))
	add("files/program", must(os.ReadFile("/proc/self/exe")))
	for _, command := range commands {
		names = append(names, "files/"+filepath.Base(command))
		must(testbed.BuildCommand(command, folder+"/files").Output())
	}

	// Numbering the modules makes init load each after those that it needs.
	var modules []string
	arguments := append([]string{"--dirname", parts, "--set-version", version, "--show-depends", "--all"}, drivers...)
	for line := range bytes.Lines(must(exec.Command(testenv.Program(t, "modprobe"), arguments...).Output())) {
		if words := strings.Fields(string(line)); words[0] == "insmod" && !slices.Contains(modules, words[1]) {
			modules = append(modules, words[1])
			add(fmt.Sprintf("modules/%03d.ko", len(modules)), must(os.ReadFile(words[1])))
		}
	}

	cpio := exec.Command(testenv.Program(t, "cpio"), "--create", "--format=newc", "--file=initrd")
	cpio.Dir, cpio.Stdin = folder, strings.NewReader(strings.Join(names, "\n"))
	must(cpio.Output())
	return folder + "/initrd"
}
