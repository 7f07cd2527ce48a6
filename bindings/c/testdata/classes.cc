// Uses the C++ classes that MPI 3 removed.
#include <mpi.h>

#include <cstdio>

int main(int argc, char **argv) {
  MPI::Init(argc, argv);
  if (argc > 1) MPI::Op().Init([](const void *, void *, int, const MPI::Datatype &) {}, true);
  int one = 1, ranks;
  MPI::COMM_WORLD.Allreduce(&one, &ranks, 1, MPI::INT, MPI::SUM);
  if (MPI::COMM_WORLD.Get_rank() == 0 && ranks == 2) std::puts("ok");
  MPI::Finalize();
}
