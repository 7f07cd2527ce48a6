package reduce

import "golang.org/x/sys/cpu"

func instructionSets() (sets []instructionSet) {
	if cpu.X86.HasAVX2 {
		sets = append(sets, instructionSet{"AVX2", kernelsAVX2})
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ {
		sets = append(sets, instructionSet{"AVX-512", kernelsAVX512})
	}
	return sets
}
