// Package info holds MPI's info objects: hints, as keys with string values.
// It is not part of the public API.
package info

import (
	"iter"
	"maps"
	"slices"
	"sync"
)

// Info is a set of hints that remembers the order of its keys. The zero Info is empty, and is safe
// from any goroutine. A nil Info can be read.
type Info struct {
	mutex  sync.Mutex
	keys   []string
	values map[string]string
}

// Set adds a key or replaces its value.
func (i *Info) Set(key, value string) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.values == nil {
		i.values = map[string]string{}
	}
	if _, found := i.values[key]; !found {
		i.keys = append(i.keys, key)
	}
	i.values[key] = value
}

// All yields each key with its value, as they were when it began.
func (i *Info) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		frozen := i.Clone()
		for _, key := range frozen.keys {
			if !yield(key, frozen.values[key]) {
				return
			}
		}
	}
}

// Get returns a key's value, if it has one.
func (i *Info) Get(key string) (value string, found bool) {
	if i == nil {
		return "", false
	}
	i.mutex.Lock()
	defer i.mutex.Unlock()
	value, found = i.values[key]
	return value, found
}

// Delete removes a key, and reports whether it was there.
func (i *Info) Delete(key string) bool {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	n := slices.Index(i.keys, key)
	if n >= 0 {
		i.keys = slices.Delete(i.keys, n, n+1)
		delete(i.values, key)
	}
	return n >= 0
}

// Len is the number of keys.
func (i *Info) Len() int {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return len(i.keys)
}

// Key returns the nth key, if there are that many.
func (i *Info) Key(n int) (key string, found bool) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if n < 0 || n >= len(i.keys) {
		return "", false
	}
	return i.keys[n], true
}

// Clone returns a copy.
func (i *Info) Clone() *Info {
	if i == nil {
		return &Info{}
	}
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return &Info{keys: slices.Clone(i.keys), values: maps.Clone(i.values)}
}
