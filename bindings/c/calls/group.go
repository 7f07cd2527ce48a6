package calls

// Group is an MPI_Group.
type Group struct{ handle }

func predefineGroups() { Groups.open("Group", "MPI_GROUP_NULL") }
