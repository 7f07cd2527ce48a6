#include "gorun.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#define CALL(name, arguments) {#name, (DL_FUNC)(void (*)(void))name, arguments}

attribute_visible void R_init_gorun(DllInfo *library) {
  static const R_CallMethodDef calls[] = {
      CALL(join, 1), CALL(is_forked, 0), CALL(spoil_exit, 1), CALL(abort_job, 1),
      CALL(device, 1), CALL(library_path, 0), CALL(universe_size, 0),
      CALL(place, 1), CALL(split, 4), CALL(duplicate_comm, 1), CALL(close_comm, 1), CALL(spawn, 3), CALL(parent, 0),
      CALL(send_vector, 5), CALL(recv_vector, 5), CALL(sendrecv_vector, 6), CALL(probe, 4),
      CALL(barrier, 2), CALL(bcast_vector, 4), CALL(reduce_vector, 6), CALL(move, 6), CALL(move_ragged, 5), CALL(bcast_raw, 4),
      CALL(serialize_object, 2), CALL(bcast_object, 4), CALL(encode_value, 1), CALL(decode_value, 1),
      {0},
  };
  R_registerRoutines(library, NULL, calls, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  watch_forks();
}
