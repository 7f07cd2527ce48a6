/* Broadcasts an object while it is being serialized, so that no rank holds a second copy of it.
 * Each chunk is two broadcasts: its header, then its bytes. */
#include "gorun.h"

enum { CHUNK = 512 << 10 }; /* it stays in the cache between being filled and being read */
enum ending { MORE, LAST, ABANDONED };

struct stream {
  SEXP comm, timeout, object;
  int root;
  bool is_root, over;
  struct {
    int length, ending;
  } header;
  int offset; /* how much of the chunk has been read */
  char *chunk;
};

static int pass_chunk(struct stream *s) {
  MPI_Comm comm = begin(s->comm, s->timeout);
  int code = MPI_Bcast(&s->header, 2, MPI_INT, s->root, comm);
  if (code == MPI_SUCCESS && (unsigned)s->header.length > CHUNK) code = MPI_ERR_COUNT; /* the root sent something else */
  if (code == MPI_SUCCESS) code = MPI_Bcast(s->chunk, s->header.length, MPI_BYTE, s->root, comm);
  s->over = code != MPI_SUCCESS || s->header.ending != MORE;
  s->offset = 0;
  if (s->is_root) s->header.length = 0;
  return code;
}

static void write_bytes(R_outpstream_t stream, void *bytes, int length) {
  struct stream *s = stream->data;
  for (int n; length > 0; bytes = (char *)bytes + n, length -= n) {
    if (s->header.length == CHUNK) check(pass_chunk(s));
    n = length < CHUNK - s->header.length ? length : CHUNK - s->header.length;
    memcpy(s->chunk + s->header.length, bytes, n);
    s->header.length += n;
  }
}

static void read_bytes(R_inpstream_t stream, void *bytes, int length) {
  struct stream *s = stream->data;
  for (int n; length > 0; bytes = (char *)bytes + n, length -= n) {
    if (s->offset == s->header.length) {
      if (s->over) Rf_error("rank %d could not finish sending the object", s->root);
      check(pass_chunk(s));
    }
    n = length < s->header.length - s->offset ? length : s->header.length - s->offset;
    memcpy(bytes, s->chunk + s->offset, n);
    s->offset += n;
  }
}

static SEXP transfer(void *data) {
  struct stream *s = data;
  if (!s->is_root) {
    struct R_inpstream_st in;
    R_InitInPStream(&in, s, R_pstream_any_format, NULL, read_bytes, NULL, R_NilValue);
    return R_Unserialize(&in);
  }
  struct R_outpstream_st out;
  R_InitOutPStream(&out, s, R_pstream_binary_format, 3, NULL, write_bytes, NULL, R_NilValue);
  R_Serialize(s->object, &out);
  s->header.ending = LAST;
  check(pass_chunk(s));
  return s->object;
}

/* Keeps the ranks in step after an error on one of them. */
static void run_out(void *data) {
  struct stream *s = data;
  s->header.length = 0;
  s->header.ending = ABANDONED;
  while (!s->over) pass_chunk(s);
}

SEXP bcast_object(SEXP comm, SEXP object, SEXP root, SEXP timeout) {
  R_CheckStack2(CHUNK);
  char chunk[CHUNK]; /* on R's heap it would have small broadcasts run the collector */
  int rank;
  MPI_Comm_rank(begin(comm, timeout), &rank);
  struct stream s = {comm, timeout, object, Rf_asInteger(root), .chunk = chunk};
  s.is_root = rank == s.root;
  return R_ExecWithCleanup(transfer, &s, run_out, &s);
}
