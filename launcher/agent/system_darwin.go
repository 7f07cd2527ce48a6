package agent

import "os"

func onCPUs(_ []int, start func() error) error { return start() }

func openTerminal() (ours, theirs *os.File) { return nil, nil }
