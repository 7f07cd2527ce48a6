// Package attribute lets libraries cache values on communicators and datatypes, as MPI's
// attributes do. It is not part of the public API.
package attribute

import (
	"slices"
	"sync"
)

// Key names an attribute, and says what becomes of its values. The callbacks are given the owner
// that the caller of a Set's method names. They run with no lock held, so they may use any Set.
type Key struct {
	// Number is what the program calls the key.
	Number int

	// Copy returns the value for a duplicate of the owner, if it is to have one. Nil copies nothing.
	Copy func(owner, value uintptr) (copied uintptr, keep bool, err error)

	// Delete hears that a value is about to go. An error keeps the value. It may be nil.
	Delete func(owner, value uintptr) error
}

// Set holds one object's attributes. The zero Set is empty, and is safe from any goroutine.
type Set struct {
	mutex   sync.Mutex
	entries []entry // oldest first
}

type entry struct {
	key   *Key
	value uintptr
}

// Get returns the value under key, if there is one.
func (s *Set) Get(key *Key) (uintptr, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, e := range s.entries {
		if e.key == key {
			return e.value, true
		}
	}
	return 0, false
}

// Key returns the key of that number if the set has a value under it, and otherwise nil.
func (s *Set) Key(number int) *Key {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, e := range s.entries {
		if e.key.Number == number {
			return e.key
		}
	}
	return nil
}

// Put deletes the value under key, if any, and stores a new one.
func (s *Set) Put(owner uintptr, key *Key, value uintptr) error {
	if err := s.Delete(owner, key); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.entries = append(s.without(key), entry{key, value})
	return nil
}

// Delete removes the value under key, if any.
func (s *Set) Delete(owner uintptr, key *Key) error {
	value, found := s.Get(key)
	if !found {
		return nil
	}
	if key.Delete != nil {
		if err := key.Delete(owner, value); err != nil {
			return err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.entries = s.without(key)
	return nil
}

// Clear deletes the values, newest first as MPI_Finalize requires, and stops at an error.
func (s *Set) Clear(owner uintptr) error {
	for entries := s.snapshot(); len(entries) > 0; entries = s.snapshot() {
		for _, e := range slices.Backward(entries) {
			if err := s.Delete(owner, e.key); err != nil {
				return err
			}
		}
	}
	return nil
}

// CopyTo gives a duplicate of the owner the values that their keys want it to have.
func (s *Set) CopyTo(owner uintptr, duplicate *Set) error {
	for _, e := range s.snapshot() {
		if e.key.Copy == nil {
			continue
		}
		value, keep, err := e.key.Copy(owner, e.value)
		if err != nil {
			return err
		}
		if keep {
			duplicate.mutex.Lock()
			duplicate.entries = append(duplicate.entries, entry{e.key, value})
			duplicate.mutex.Unlock()
		}
	}
	return nil
}

func (s *Set) snapshot() []entry {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.entries)
}

func (s *Set) without(key *Key) []entry {
	return slices.DeleteFunc(s.entries, func(e entry) bool { return e.key == key })
}
