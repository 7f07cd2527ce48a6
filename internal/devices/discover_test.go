//go:build linux && !static

package devices

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gorun-mpi/gorun/internal/opencl"
	"github.com/gorun-mpi/gorun/internal/testenv"
)

// pocl returns the name of PoCL's library.
func pocl(t *testing.T) string {
	t.Helper()
	driver := readVendor("/etc/OpenCL/vendors/pocl.icd")
	if driver.err != nil {
		testenv.Missing(t, "PoCL is not installed")
	}
	return driver.library
}

func faultyDriver(t *testing.T, fault string, link ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "lib"+strings.ToLower(fault)+".so")
	arguments := append([]string{"-shared", "-fPIC", "-D" + fault, "-o", library, "testdata/driver.c"}, link...)
	if out, err := exec.Command(testenv.Program(t, "cc"), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return library
}

// withVendors returns an environment whose vendor files name these libraries.
func withVendors(t *testing.T, libraries ...string) []string {
	t.Helper()
	folder := t.TempDir()
	for i, library := range libraries {
		if err := os.WriteFile(filepath.Join(folder, strconv.Itoa(i)+".icd"), []byte(library+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return append(os.Environ(), "OCL_ICD_VENDORS="+folder, "DISPLAY=", allowVariable+"=")
}

func wantProblem(t *testing.T, inv Inventory, cause Cause, text string) {
	t.Helper()
	if err := inv.Err(); len(inv.Problems) != 1 || !errors.Is(err, cause) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want only %q with %q", err, cause, text)
	}
}

func TestEachFaultHasItsOwnDiagnosis(t *testing.T) {
	good := pocl(t)
	for _, test := range []struct {
		name  string
		env   []string
		cause Cause
		text  string
	}{
		{"loader", append(withVendors(t, good), opencl.LoaderVariable+"=libAbsent.so.1"), NoLoader, "ocl-icd"},
		{"vendor file", withVendors(t), NoVendor, "OCL_ICD_VENDORS"},
		{"missing library", withVendors(t, "libabsent.so"), BadLibrary, `0.icd names "libabsent.so"`},
		{"CRLF", withVendors(t, good+"\r"), BadLibrary, `\r"`},
		{"wrong library", withVendors(t, "libm.so.6"), BadLibrary, "not an OpenCL driver"},
		{"display", withVendors(t, faultyDriver(t, "X11")), NeedsDisplay, "-x DISPLAY"},
		{"no hardware", withVendors(t, faultyDriver(t, "EMPTY")), NoDevice, "find none"},
		{"allow-list", append(withVendors(t, good), allowVariable+"=gpu"), NoDevice, `GORUN_DEVICES="gpu"`},
		{"crash", withVendors(t, faultyDriver(t, "CRASH")), BrokenDriver, "0.icd, crashed"},
		{"hang", append(withVendors(t, faultyDriver(t, "HANG")), TimeoutVariable+"=300ms"), BrokenDriver, "no answer in 300ms"},
		{"bad timeout", append(withVendors(t, good), TimeoutVariable+"=soon"), NoDevice, `"soon"`},
	} {
		t.Run(test.name, func(t *testing.T) {
			inv := Discover(t.Context(), test.env)
			wantProblem(t, inv, test.cause, test.text)
			if len(inv.Devices) > 0 {
				t.Errorf("found %v", inv.Devices)
			}
		})
	}
}

func TestASoundDriverWorksBesideABrokenOne(t *testing.T) {
	good := pocl(t)
	for cause, bad := range map[Cause]string{BrokenDriver: faultyDriver(t, "CRASH"), BadLibrary: "libabsent.so"} {
		inv := Examine(t.Context(), withVendors(t, bad, good))
		wantProblem(t, inv, cause, bad)
		if len(inv.Devices) != 1 || inv.Devices[0].Kind != CPU {
			t.Errorf("found %v", inv.Devices)
		}
	}
}

func TestACrashInTheTrialKernelIsSurvived(t *testing.T) {
	env := withVendors(t, pocl(t))
	loader := faultyDriver(t, "CRASH_IN_BUILD", "-Wl,--no-as-needed", "-l:libOpenCL.so.1")
	wantProblem(t, Examine(t.Context(), append(env, opencl.LoaderVariable+"="+loader)), BrokenDriver, "a trial kernel on")
}

func TestCancellingDoesNotBlameTheDriver(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantProblem(t, Discover(ctx, os.Environ()), NoDevice, "canceled")
}

func TestARanksSettingsShowItOnlyItsOwnDevices(t *testing.T) {
	env := append(withVendors(t, pocl(t)), "POCL_DEVICES=pthread pthread pthread")
	offers, _ := Offers([]Inventory{Discover(t.Context(), env)})
	if len(offers[0].Devices) != 3 {
		t.Fatalf("the host has %v", offers[0])
	}
	seen := Discover(t.Context(), append(env, offers[0].Environment([]int{1, 2})...))
	if got := indexes(seen.inTurn(5, 2)); !slices.Equal(got, []int{1, 2}) {
		t.Errorf("the rank has devices %v", got)
	}
}

func TestCacheFoldersAreNotShared(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	first, _ := claimFolder(root)
	if second, err := claimFolder(root); err != nil || first == second {
		t.Errorf("got %q, then %q, %v", first, second, err)
	}
	if err := os.Chmod(root, 0o777); err != nil {
		t.Fatal(err)
	}
	if folder, err := claimFolder(root); err == nil {
		t.Errorf("took %s, where anyone can write", folder)
	}
}
