package attribute

import (
	"errors"
	"slices"
	"testing"
)

func TestValuesAreCopiedReplacedAndDeletedNewestFirst(t *testing.T) {
	var deleted []uintptr
	record := func(_, value uintptr) error { deleted = append(deleted, value); return nil }
	private := &Key{Delete: record}
	inherited := &Key{Delete: record, Copy: func(owner, value uintptr) (uintptr, bool, error) { return owner + value, true, nil }}
	var set, duplicate Set
	err := errors.Join(set.Put(100, private, 1), set.Put(100, inherited, 2), set.Put(100, private, 3), set.CopyTo(100, &duplicate), set.Clear(100))
	if err != nil || !slices.Equal(deleted, []uintptr{1, 3, 2}) {
		t.Errorf("deleted %v, %v", deleted, err)
	}
	if value, _ := duplicate.Get(inherited); value != 102 {
		t.Errorf("the copy is %d", value)
	}
	if _, found := duplicate.Get(private); found {
		t.Error("a key without Copy was copied")
	}
}

func TestAFailedDeleteKeepsTheValue(t *testing.T) {
	refusal := errors.New("in use")
	key := &Key{Delete: func(_, _ uintptr) error { return refusal }}
	var set Set
	err := errors.Join(set.Put(0, key, 1), set.Put(0, key, 2))
	if value, _ := set.Get(key); value != 1 || !errors.Is(err, refusal) {
		t.Errorf("got %d, %v", value, err)
	}
}
