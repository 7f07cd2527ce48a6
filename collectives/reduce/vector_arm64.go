package reduce

func instructionSets() []instructionSet { return []instructionSet{{"NEON", kernelsNEON}} }
