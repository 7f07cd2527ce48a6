package hosts

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// ParseNames reads the value of -H, such as "a,b:4,gpu[01-03]:2,[fd00::1]:2".
func ParseNames(text string) ([]Host, error) {
	var all tally
	budget := maxMentions
	mentions, err := parseMentions(text, &budget)
	if err != nil {
		return nil, err
	}
	for _, host := range mentions {
		if err := all.add(host); err != nil {
			return nil, err
		}
	}
	return all.list()
}

// maxMentions bounds the names in one input, with ranges spelled out. PBS lists one for each slot.
const maxMentions = 1 << 21

// parseMentions reads a comma-separated list of NAME or NAME:SLOTS, and charges the names to budget.
func parseMentions(text string, budget *int) ([]Host, error) {
	var mentions []Host
	for _, item := range splitOutsideBrackets(text) {
		pattern, count, counted := cutSlots(strings.TrimSpace(item))
		slots := 1
		if counted {
			var err error
			if slots, err = parseSlots(count); err != nil {
				return nil, err
			}
		}
		names, err := expand(pattern)
		if err != nil {
			return nil, err
		}
		if *budget -= len(names); *budget < 0 {
			return nil, errors.New("too many names")
		}
		for _, name := range names {
			if err := checkName(name); err != nil {
				return nil, err
			}
			mentions = append(mentions, Host{Name: name, Slots: slots, counted: counted})
		}
	}
	return mentions, nil
}

func splitOutsideBrackets(text string) []string {
	var items []string
	start, inside := 0, false
	for i, c := range text {
		switch {
		case c == '[' || c == ']':
			inside = c == '['
		case c == ',' && !inside:
			items = append(items, text[start:i])
			start = i + 1
		}
	}
	return append(items, text[start:])
}

var bracketedAddress = lazyRegexp(`^([^\[]*@)?\[([^\]]*:[^\]]*)\](:(.*))?$`)

// cutSlots splits NAME:SLOTS. An IPv6 address takes a count only when it is in brackets.
func cutSlots(item string) (name, count string, found bool) {
	if strings.Count(item, ":") < 2 {
		return strings.Cut(item, ":")
	}
	if parts := bracketedAddress().FindStringSubmatch(item); parts != nil {
		return parts[1] + parts[2], parts[4], parts[3] != ""
	}
	return item, "", false
}

func parseSlots(text string) (int, error) {
	slots, err := strconv.ParseUint(text, 10, 32)
	if err != nil || slots > MaxSlots {
		return 0, fmt.Errorf("%.40q is not a number of slots from 0 to %d", text, MaxSlots)
	}
	return int(slots), nil
}

const maxNameBytes = 255

// A name goes on the command lines of ssh, srun and qrsh, so it must not look like an option or
// mean anything to a shell.
var (
	safeName = lazyRegexp(`^(\w[\w.@-]*@)?([\w:][\w.:%-]*)$`)
	hostName = lazyRegexp(`^[\w.-]*[A-Za-z_][\w.-]*$`)
)

func checkName(name string) error {
	if name == "" {
		return errors.New("a host name is missing")
	}
	if parts := safeName().FindStringSubmatch(name); parts != nil && len(name) <= maxNameBytes {
		if hostName().MatchString(parts[2]) {
			return nil
		}
		if _, err := netip.ParseAddr(parts[2]); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a host name or an address", name)
}

// expand spells out a name in Slurm's notation, such as "rack[1-2]node[01-03,07]".
func expand(pattern string) ([]string, error) {
	names := []string{""}
	for rest := pattern; rest != ""; {
		literal, after, opened := strings.Cut(rest, "[")
		endings := []string{""}
		rest = ""
		if opened {
			ranges, after, closed := strings.Cut(after, "]")
			if !closed {
				return nil, fmt.Errorf("%.40q lacks a closing bracket", pattern)
			}
			var err error
			if endings, err = expandRanges(ranges, MaxHosts/len(names)); err != nil {
				return nil, err
			}
			rest = after
		}
		if len(names[0])+len(literal) > maxNameBytes {
			return nil, fmt.Errorf("%.40q is too long for a host name", pattern)
		}
		longer := make([]string, 0, len(names)*len(endings))
		for _, name := range names {
			for _, ending := range endings {
				longer = append(longer, name+literal+ending)
			}
		}
		names = longer
	}
	return names, nil
}

// expandRanges spells out "01-03,07". The start of a range gives the width of its numbers.
func expandRanges(ranges string, limit int) ([]string, error) {
	const maxDigits = 20
	var numbers []string
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		low, lowErr := strconv.ParseUint(from, 10, 63)
		high, highErr := strconv.ParseUint(to, 10, 63)
		if lowErr != nil || highErr != nil || high < low || len(from) > maxDigits {
			return nil, fmt.Errorf("%.40q is not a number or a rising range", span)
		}
		if high-low >= uint64(limit-len(numbers)) {
			return nil, errTooManyHosts
		}
		for n := low; n <= high; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return numbers, nil
}
