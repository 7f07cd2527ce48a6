// Package testenv finds the real components that tests need. It is not part of the public API.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Missing skips a test that lacks a component. CI installs them all, so there it fails the test.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("missing in CI: %s", reason)
	}
	t.Skip(reason)
}

// Program returns the path of a program that the test cannot do without.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}
