//go:build !amd64 && !arm64

package reduce

func instructionSets() []instructionSet { return nil }
