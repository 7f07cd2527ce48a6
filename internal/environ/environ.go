// Package environ works with lists of NAME=VALUE, in which the last setting of a name counts.
// It is not part of the public API.
package environ

import (
	"os"
	"slices"
	"strings"
)

// Lookup is [os.LookupEnv] on a list.
func Lookup(env []string, name string) (value string, found bool) {
	for _, setting := range slices.Backward(env) {
		if value, found := strings.CutPrefix(setting, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// Get is [os.Getenv] on a list.
func Get(env []string, name string) string {
	value, _ := Lookup(env, name)
	return value
}

// Apply sets a list's variables in this process.
func Apply(env []string) error {
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
