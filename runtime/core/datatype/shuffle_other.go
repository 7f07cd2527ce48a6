//go:build !amd64

package datatype

const canShuffle = false

func shuffle(_, _ *side, _ *[vectorSize]byte, _ int) {}
