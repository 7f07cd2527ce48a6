package options

import (
	_ "embed"
	"errors"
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

// choices returns the words that a flag's value must be one of, if it is of that kind.
func (e entry) choices() string {
	if strings.Contains(e.value, "|") && e.value == strings.ToLower(e.value) {
		return strings.ReplaceAll(e.value, "|", " ")
	}
	return ""
}

const (
	synopsis    = "gorun [FLAGS] PROGRAM [ARGS...] [: [FLAGS] PROGRAM [ARGS...]]..."
	subcommands = "doctor status version completion manual"
)

// Help is the text of --help.
func Help() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n", synopsis)
	text.WriteString("       gorun doctor | status [PID] | version | completion SHELL | manual\n")
	text.WriteString("Runs a command, a Go package folder or a .go file as the ranks of one job.\n\n")
	for _, e := range entries() {
		fmt.Fprintf(&text, "  %-28v %s\n", e, e.usage)
	}
	return text.String()
}

// Completion returns the script that teaches a shell gorun's flags.
func Completion(shell string) (string, error) {
	switch shell {
	case "bash":
		return bashCompletion(), nil
	case "zsh":
		return "autoload -U +X bashcompinit && bashcompinit\n" + bashCompletion(), nil
	case "fish":
		return fishCompletion(), nil
	}
	return "", errors.New("completion is for bash, zsh or fish, as in `source <(gorun completion bash)`")
}

func bashCompletion() string {
	var flags []string
	var cases strings.Builder
	for _, e := range entries() {
		flags = append(flags, e.spellings...)
		if choices := e.choices(); choices != "" {
			fmt.Fprintf(&cases, "\t%s) offered='%s' ;;\n", strings.Join(e.spellings, "|"), choices)
		}
	}
	return fmt.Sprintf(`_gorun() {
	local typed=${COMP_WORDS[COMP_CWORD]} offered=
	case ${COMP_WORDS[COMP_CWORD-1]} in
%s	completion) offered='bash zsh fish' ;;
	*) if [[ $typed == -* ]]; then offered='%s'; elif ((COMP_CWORD == 1)); then offered='%s'; fi ;;
	esac
	COMPREPLY=($(compgen -W "$offered" -- "$typed"))
}
complete -o default -o bashdefault -F _gorun gorun
`, &cases, strings.Join(flags, " "), subcommands)
}

func fishCompletion() string {
	var text strings.Builder
	fmt.Fprintf(&text, "complete -c gorun -n __fish_is_first_arg -a '%s'\n", subcommands)
	for _, e := range entries() {
		text.WriteString("complete -c gorun")
		for _, spelling := range e.spellings {
			if name, long := strings.CutPrefix(spelling, "--"); long {
				text.WriteString(" -l " + name)
			} else {
				text.WriteString(" -o " + spelling[1:])
			}
		}
		if choices := e.choices(); choices != "" {
			fmt.Fprintf(&text, " -x -a '%s'", choices)
		} else if e.value != "" {
			text.WriteString(" -r")
		}
		fmt.Fprintf(&text, " -d '%s'\n", e.usage)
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
