package info

import "testing"

func TestKeysKeepTheirOrderAndClonesStandAlone(t *testing.T) {
	var original Info
	for _, key := range []string{"a", "b", "c", "a"} {
		original.Set(key, key+"!")
	}
	clone := original.Clone()
	if !clone.Delete("a") || clone.Delete("a") {
		t.Error("Delete misreports whether the key was there")
	}
	if key, _ := clone.Key(0); key != "b" || clone.Len() != 2 {
		t.Errorf("the clone has %d keys, starting with %q", clone.Len(), key)
	}
	if value, _ := original.Get("a"); value != "a!" || original.Len() != 3 {
		t.Errorf("the original has %d keys, and a is %q", original.Len(), value)
	}
}
