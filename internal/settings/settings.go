// Package settings holds the choices that a user makes for a whole job and that its ranks act on.
// It is not part of the public API.
package settings

// Settings come from gorun's flags or, under another launcher, from GORUN_ variables.
type Settings struct {
	Transports        []string // --transport; empty means the best that works
	Interfaces        []string // --iface
	LowPort, HighPort int      // --ports; zeros mean any
	Encrypt           string   // --encrypt: "auto", "always" or "never"
	Survive           bool     // --on-failure continue
	Trace             bool     // --trace
	Verbose           bool     // -v
}
