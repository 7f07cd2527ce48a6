/* R's serialize, into a vector of the right size. R's own grows a buffer and then copies it, and for a
 * large object the page faults of both take longer than sending it. */
#include "gorun.h"

struct sink {
  unsigned char *bytes;
  size_t room, length; /* past its room it only counts */
  bool has_reference;
};

static void write_bytes(R_outpstream_t stream, void *bytes, int length) {
  struct sink *s = stream->data;
  if (s->length + length <= s->room) memcpy(s->bytes + s->length, bytes, length);
  s->length += length;
}

static SEXP note_reference(SEXP reference, SEXP sink) {
  ((struct sink *)R_ExternalPtrAddr(sink))->has_reference = true;
  return R_NilValue;
}

static void pour(SEXP x, struct sink *s) {
  struct R_outpstream_st stream;
  R_InitOutPStream(&stream, s, R_pstream_binary_format, 3, NULL, write_bytes, note_reference,
                   PROTECT(R_MakeExternalPtr(s, R_NilValue, R_NilValue)));
  R_Serialize(x, &stream);
  UNPROTECT(1);
}

/* If plain_only is true, it returns NULL for an object that refers to an environment of its own. */
SEXP serialize_object(SEXP x, SEXP plain_only) {
  unsigned char small[16 << 10];
  struct sink first = {small, sizeof small};
  pour(x, &first);
  if (first.has_reference && Rf_asLogical(plain_only)) return R_NilValue;
  SEXP result = PROTECT(fresh(RAWSXP, first.length));
  struct sink second = {RAW(result), first.length};
  if (first.length <= first.room) memcpy(RAW(result), small, second.length = first.length);
  else pour(x, &second);
  if (second.length != first.length) Rf_error("the object changed while it was being serialized");
  UNPROTECT(1);
  return result;
}
