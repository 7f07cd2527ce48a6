package options

import (
	"errors"
	"fmt"
	"strings"
)

const subcommands = "doctor status version completion manual"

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

// choices returns the words that a flag's value must be one of, if it is of that kind.
func (e entry) choices() string {
	if strings.Contains(e.value, "|") && e.value == strings.ToLower(e.value) {
		return strings.ReplaceAll(e.value, "|", " ")
	}
	return ""
}
