package hosts

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const acceptedForms = "each line is `HOST`, `HOST:SLOTS` or `HOST slots=SLOTS [max_slots=N]`"

// ReadFile reads a host file in the form of Open MPI, MPICH, PBS or Grid Engine.
func ReadFile(path string) ([]Host, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the host file: %w", err)
	}
	defer file.Close()
	return parseFile(path, file)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func parseFile(path string, file io.Reader) ([]Host, error) {
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the host file: %w", err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: a host file holds at most %d MiB", path, maxFileBytes>>20)
	}
	var all tally
	number, budget := 0, maxMentions
	for line := range strings.Lines(lineEnds.Replace(string(text))) {
		number++
		mentions, err := parseLine(line, &budget)
		for i := 0; err == nil && i < len(mentions); i++ {
			err = all.add(mentions[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w; %s", path, number, err, acceptedForms)
		}
	}
	list, err := all.list()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, acceptedForms)
	}
	return list, nil
}

var looseSeparator = lazyRegexp(` ?= ?| : ?|: `)

func parseLine(line string, budget *int) ([]Host, error) {
	line, _, _ = strings.Cut(line, "#")
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return nil, nil
	}
	if len(fields) > 1 && !strings.HasSuffix(fields[0], "::") {
		fields = strings.Fields(looseSeparator().ReplaceAllStringFunc(strings.Join(fields, " "), strings.TrimSpace))
	}
	mentions, err := parseMentions(fields[0], budget)
	if err != nil {
		return nil, err
	}
	options := fields[1:]
	if isGridEngineTail(options) {
		options = []string{"slots=" + options[0]}
	}
	const maxOptions = 3
	if len(options) > maxOptions {
		return nil, errors.New("too many words")
	}
	for i := range mentions {
		if err := mentions[i].apply(options); err != nil {
			return nil, err
		}
	}
	return mentions, nil
}

// isGridEngineTail recognises what follows the name in "a 8 all.q@a UNDEFINED", and in plain "a 8".
func isGridEngineTail(words []string) bool {
	return len(words) > 0 && strings.Trim(words[0], "0123456789") == "" &&
		(len(words) == 1 || strings.Contains(words[1], "@"))
}

// apply takes the NAME=VALUE words that follow a host's name.
func (h *Host) apply(options []string) error {
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		var err error
		switch strings.ToLower(key) {
		case "slots", "cpu", "count":
			if h.counted {
				return errors.New("the slots are given twice")
			}
			h.counted = true
			h.Slots, err = parseSlots(value)
		case "max_slots", "max-slots":
			h.MaxSlots, err = parseSlots(value)
		case "user", "username":
			h.Name = value + "@" + h.Name
			err = checkName(h.Name)
		case "ifhn":
			err = errors.New("ifhn is not supported (--iface chooses the network)")
		case "port":
			err = errors.New("port is not supported (~/.ssh/config or --ssh 'ssh -p PORT' sets it)")
		default:
			err = fmt.Errorf("unexpected %.40q after the host name", option)
		}
		if err != nil {
			return err
		}
	}
	if h.MaxSlots > 0 && !h.counted {
		h.Slots, h.counted = h.MaxSlots, true
	}
	if h.MaxSlots > 0 && h.Slots > h.MaxSlots {
		return fmt.Errorf("%d slots are more than max_slots=%d", h.Slots, h.MaxSlots)
	}
	return nil
}
