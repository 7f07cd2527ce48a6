/* R's values as MessagePack. One pass measures, and a second writes. */
#include "gorun.h"

#include <math.h>

struct output {
  unsigned char *bytes; /* NULL while measuring */
  size_t length;
};

static void put_bytes(struct output *out, const void *bytes, size_t n) {
  if (out->bytes && n) memcpy(out->bytes + out->length, bytes, n);
  out->length += n;
}

static void put_number(struct output *out, uint64_t number, int width) {
  while (width-- > 0) put_bytes(out, &(unsigned char){number >> 8 * width}, 1);
}

static void put(struct output *out, int code, uint64_t number, int width) {
  put_number(out, code, 1);
  put_number(out, number, width);
}

/* How a family of types states a length: in its first byte up to a limit, or in 1, 2 or 4 more. */
struct family {
  int fixed, fixed_limit, code8, code16;
};
static const struct family STR = {0xa0, 32, 0xd9, 0xda}, BIN = {0, 0, 0xc4, 0xc5}, ARRAY = {0x90, 16, 0, 0xdc}, MAP = {0x80, 16, 0, 0xde};

static void put_length(struct output *out, struct family f, R_xlen_t n) {
  if (n < f.fixed_limit) put(out, f.fixed | n, 0, 0);
  else if (n <= UINT8_MAX && f.code8) put(out, f.code8, n, 1);
  else if (n <= UINT16_MAX) put(out, f.code16, n, 2);
  else if (n <= UINT32_MAX) put(out, f.code16 + 1, n, 4);
  else Rf_error("MessagePack holds at most 2^32-1 elements in one vector");
}

static void put_nil(struct output *out) { put(out, 0xc0, 0, 0); }

static void put_integer(struct output *out, int n) {
  if (n == NA_INTEGER) put_nil(out);
  else if (-32 <= n && n < 128) put(out, n, 0, 0);
  else if (n > 0) n <= UINT8_MAX ? put(out, 0xcc, n, 1) : n <= UINT16_MAX ? put(out, 0xcd, n, 2) : put(out, 0xce, n, 4);
  else n >= INT8_MIN ? put(out, 0xd0, n, 1) : n >= INT16_MIN ? put(out, 0xd1, n, 2) : put(out, 0xd2, n, 4);
}

static void put_double(struct output *out, double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  ISNA(x) ? put_nil(out) : put(out, 0xcb, bits, 8);
}

static void put_time(struct output *out, double time) {
  if (!(fabs(time) < 0x1p62)) return put_nil(out);
  double seconds = floor(time);
  put(out, 0xc7, 12, 1);
  put(out, 0xff, fmin(round((time - seconds) * 1e9), 1e9 - 1), 4);
  put_number(out, (int64_t)seconds, 8);
}

static void put_string(struct output *out, SEXP string) {
  if (string == NA_STRING) return put_nil(out);
  const void *scratch = vmaxget();
  const char *text = Rf_translateCharUTF8(string);
  put_length(out, STR, strlen(text));
  put_bytes(out, text, strlen(text));
  vmaxset(scratch);
}

static void put_value(struct output *out, SEXP x);

static void put_element(struct output *out, SEXP x, R_xlen_t i, bool is_time) {
  switch (TYPEOF(x)) {
  case LGLSXP: return LOGICAL_ELT(x, i) == NA_LOGICAL ? put_nil(out) : put(out, LOGICAL_ELT(x, i) ? 0xc3 : 0xc2, 0, 0);
  case INTSXP: return put_integer(out, INTEGER_ELT(x, i));
  case REALSXP: return is_time ? put_time(out, REAL_ELT(x, i)) : put_double(out, REAL_ELT(x, i));
  case STRSXP: return put_string(out, STRING_ELT(x, i));
  case CPLXSXP:
    put_length(out, ARRAY, 2);
    put_double(out, COMPLEX_ELT(x, i).r);
    return put_double(out, COMPLEX_ELT(x, i).i);
  default: return put_value(out, VECTOR_ELT(x, i));
  }
}

static void put_value(struct output *out, SEXP x) {
  R_CheckStack();
  if (Rf_isNull(x)) return put_nil(out);
  if (!Rf_isVector(x)) Rf_error("MessagePack cannot hold a value of type %s; as = \"object\" takes any", Rf_type2char(TYPEOF(x)));
  if (TYPEOF(x) == RAWSXP) {
    put_length(out, BIN, XLENGTH(x));
    return put_bytes(out, RAW(x), XLENGTH(x));
  }
  SEXP names = PROTECT(Rf_getAttrib(x, R_NamesSymbol));
  bool is_time = Rf_inherits(x, "POSIXct"), is_scalar = Rf_isVectorAtomic(x) && XLENGTH(x) == 1 && !Rf_inherits(x, "AsIs");
  x = PROTECT(Rf_isFactor(x) ? Rf_asCharacterFactor(x) : is_time ? Rf_coerceVector(x, REALSXP) : x);
  if (!Rf_isNull(names)) {
    if (Rf_any_duplicated(names, FALSE)) Rf_error("a value's names must all differ, since they become the keys of a map");
    put_length(out, MAP, XLENGTH(x));
  } else if (!is_scalar) {
    put_length(out, ARRAY, XLENGTH(x));
  }
  for (R_xlen_t i = 0; i < XLENGTH(x); i++) {
    if (!Rf_isNull(names)) put_string(out, STRING_ELT(names, i));
    put_element(out, x, i, is_time);
  }
  UNPROTECT(2);
}

SEXP encode_value(SEXP x) {
  struct output measured = {0};
  put_value(&measured, x);
  SEXP result = PROTECT(Rf_allocVector(RAWSXP, measured.length));
  put_value(&(struct output){RAW(result), 0}, x);
  UNPROTECT(1);
  return result;
}
