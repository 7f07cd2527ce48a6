package settings

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// An Option is a setting that users give as a flag or as a variable.
type Option struct {
	Flag, Variable string
	Set            func(s *Settings, text string) error
}

// Options lists the settings that take a value.
var Options = []Option{
	{"transport", "GORUN_TRANSPORT", func(s *Settings, text string) error { return setList(&s.Transports, text) }},
	{"iface", "GORUN_IFACE", func(s *Settings, text string) error { return setList(&s.Interfaces, text) }},
	{"ports", "GORUN_PORTS", (*Settings).setPorts},
	{"encrypt", "GORUN_ENCRYPT", (*Settings).setEncrypt},
}

// FromEnvironment returns the defaults, as changed by the GORUN_ variables.
func FromEnvironment() (Settings, error) {
	verbose := os.Getenv("GORUN_VERBOSE")
	s := Settings{Encrypt: "auto", Verbose: verbose != "" && verbose != "0"}
	for _, option := range Options {
		if text := os.Getenv(option.Variable); text != "" {
			if err := option.Set(&s, text); err != nil {
				return s, fmt.Errorf("%s=%s: %w", option.Variable, text, err)
			}
		}
	}
	return s, nil
}

func setList(list *[]string, text string) error {
	*list = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	if len(*list) == 0 {
		return errors.New("want names with commas between them")
	}
	return nil
}

func (s *Settings) setPorts(text string) error {
	lowText, highText, isRange := strings.Cut(text, "-")
	if !isRange {
		highText = lowText
	}
	low, lowErr := strconv.ParseUint(strings.TrimSpace(lowText), 10, 16)
	high, highErr := strconv.ParseUint(strings.TrimSpace(highText), 10, 16)
	if lowErr != nil || highErr != nil || low == 0 || low > high {
		return errors.New("want LOW-HIGH, both from 1 to 65535")
	}
	s.LowPort, s.HighPort = int(low), int(high)
	return nil
}

func (s *Settings) setEncrypt(text string) error {
	if !slices.Contains([]string{"auto", "always", "never"}, text) {
		return errors.New("want auto, always or never")
	}
	s.Encrypt = text
	return nil
}
