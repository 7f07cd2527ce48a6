package reduce

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/gorun-mpi/gorun/internal/testenv"
)

// emulated is set in the environment of tests that run under QEMU.
const emulated = "REDUCE_TEST_EMULATED"

func TestOnArm64(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH == "arm64" {
		t.Skip("only for Linux on another processor")
	}
	test := exec.Command("go", "test", "-v", "-vet=off", "-count=1", "-exec", testenv.Program(t, "qemu-aarch64"), ".")
	test.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0", emulated+"=1")
	if output, err := test.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("NEON: checked")) {
		t.Fatalf("%v\n%s", err, output)
	}
}
