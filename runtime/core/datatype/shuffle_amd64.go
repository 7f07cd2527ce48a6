package datatype

import "golang.org/x/sys/cpu"

var canShuffle = cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI

// shuffle takes one step or more. In each, byte i of dst gets byte from[i] of src.
//
//go:noescape
func shuffle(dst, src *side, from *[vectorSize]byte, steps int)
