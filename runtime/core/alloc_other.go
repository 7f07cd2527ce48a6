//go:build !linux

package core

func useHugePages([]byte) {}
