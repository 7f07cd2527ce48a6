package options

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// entry is a flag as users read about it.
type entry struct {
	spellings    []string
	value, usage string
}

func entries() (all []entry) {
	new(parser).flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Usage == "" {
			return
		}
		e := entry{spellings: []string{"--" + flag.Name}}
		if flag.Name == "np" || flag.Name == "ppn" {
			e.spellings[0] = "-" + flag.Name
		}
		if flag.Shorthand != "" {
			e.spellings = append([]string{"-" + flag.Shorthand}, e.spellings...)
		}
		e.value, e.usage = pflag.UnquoteUsage(flag)
		e.usage = strings.TrimSuffix(e.usage, ": "+e.value)
		all = append(all, e)
	})
	return all
}

func (e entry) String() string {
	return strings.TrimSpace(strings.Join(e.spellings, ", ") + " " + e.value)
}

const synopsis = "gorun [FLAGS] PROGRAM [ARGS...] [: [FLAGS] PROGRAM [ARGS...]]..."

// pairs names the flags that share their line of the help with the next, and what it says of both.
// That keeps the help within 24 lines.
var pairs = map[string]string{
	"-H":      "use these hosts, as in a,b:4, or a file's",
	"--iface": "keep to these interfaces, or TCP ports",
}

// Help is the text of --help.
func Help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n", synopsis)
	text.WriteString("       gorun doctor | status [PID] | version | completion SHELL | manual\n")
	text.WriteString("Runs a command, a Go package folder or a .go file as the ranks of one job.\n")
	for rest := entries(); len(rest) > 0; rest = rest[1:] {
		flags, usage := rest[0].String(), rest[0].usage
		if both, paired := pairs[rest[0].spellings[0]]; paired {
			rest = rest[1:]
			flags, usage = flags+"; "+rest[0].String(), both
		}
		fmt.Fprintf(&text, "  %-32s  %s\n", flags, usage)
	}
	return text.String()
}

// Manual returns the man page.
func Manual() string {
	var flags strings.Builder
	for _, e := range entries() {
		fmt.Fprintf(&flags, ".TP\n.B %s\n%s%s.\n", strings.ReplaceAll(e.String(), "-", `\-`), strings.ToUpper(e.usage[:1]), e.usage[1:])
	}
	return strings.NewReplacer("@SYNOPSIS@", synopsis, "@FLAGS@\n", flags.String()).Replace(manual)
}

//go:embed gorun.1.in
var manual string
