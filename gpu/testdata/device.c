// Prints what a rank is told about its devices.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
	int rank, platform, device;
	char name[MPI_MAX_ERROR_STRING];
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int n = 0; n < 2; n++) {
		MPIX_Get_device(n, &platform, &device, name);
		printf("rank %d device %d is %d:%d, %s\n", rank, n, platform, device, name);
	}
	printf("rank %d has %s\n", rank, getenv("GORUN_GPUS_PER_RANK"));
	return MPI_Finalize();
}
