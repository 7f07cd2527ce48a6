package control

import (
	"os"
	"slices"
	"strings"
)

// The variables by which a process finds its job.
const (
	AgentVariable = "GORUN_AGENT" // a rank's process id, a colon, and its agent's address
	OwnerVariable = "GORUN_OWNER" // the pid that has claimed the launcher's variables, so that its children do not
)

// Forwarded puts the user's GORUN_ settings, which every host must share, before a program's own variables.
func Forwarded(env []string) []string {
	shared := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return !strings.HasPrefix(setting, "GORUN_") || strings.HasPrefix(setting, OwnerVariable+"=")
	})
	return append(shared, env...)
}
