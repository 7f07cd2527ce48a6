package opencl

func keepSignals() func() { return func() {} }
