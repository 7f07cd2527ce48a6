package hosts

import (
	"net/netip"
	"strings"
)

// Index finds hosts by name as people write it: in any case, and with or without the domain.
type Index struct {
	exact map[string]int
	short map[string]int // by the first label; ambiguous if two hosts share it
}

const ambiguous = -1

// NewIndex indexes a list.
func NewIndex(list []Host) Index {
	index := Index{exact: map[string]int{}, short: map[string]int{}}
	for i, host := range list {
		full, short := spellings(host.Name)
		index.exact[full] = i
		if _, taken := index.short[short]; taken {
			i = ambiguous
		}
		index.short[short] = i
	}
	return index
}

// Find returns a host's position in the list. Names in two different domains never match.
func (x Index) Find(name string) (int, bool) {
	full, short := spellings(name)
	if i, ok := x.exact[full]; ok {
		return i, true
	}
	if i, ok := x.exact[short]; ok {
		return i, true
	}
	i, ok := x.short[full]
	return i, ok && i != ambiguous
}

func spellings(name string) (full, short string) {
	full = strings.ToLower(name[strings.LastIndex(name, "@")+1:])
	if _, err := netip.ParseAddr(full); err == nil {
		return full, full
	}
	short, _, _ = strings.Cut(full, ".")
	return full, short
}
