package calls

// Info is an MPI_Info.
type Info struct{ handle }

func predefineInfos() { Infos.open("Info", "MPI_INFO_NULL") }
