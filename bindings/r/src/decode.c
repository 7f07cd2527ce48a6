/* MessagePack as R's values. */
#include "gorun.h"

#include <math.h>

struct input {
  const unsigned char *next, *end;
};

/* One type byte and what belongs to it. */
struct token {
  enum kind { NIL, BOOLEAN, INT, DOUBLE, TIME, STR, BIN, ARRAY, MAP } kind;
  double number;
  size_t length;
  const unsigned char *bytes;
};

static const unsigned char *take(struct input *in, size_t n) {
  if (n > (size_t)(in->end - in->next)) Rf_error("the value is cut short");
  return (in->next += n) - n;
}

static uint64_t take_unsigned(struct input *in, int width) {
  uint64_t number = 0;
  for (const unsigned char *byte = take(in, width); byte < in->next; byte++) number = number << 8 | *byte;
  return number;
}

static int64_t take_signed(struct input *in, int width) {
  int unused = 64 - 8 * width;
  return (int64_t)(take_unsigned(in, width) << unused) >> unused;
}

static struct token integer(long double n) {
  if ((double)n != n) Rf_error("the integer %.0Lf has more digits than R can hold", n);
  return (struct token){fabsl(n) <= INT_MAX ? INT : DOUBLE, n};
}

static struct token floating(struct input *in, int width) {
  union { uint32_t bits; float value; } narrow;
  union { uint64_t bits; double value; } wide;
  narrow.bits = wide.bits = take_unsigned(in, width);
  return (struct token){DOUBLE, width == 4 ? narrow.value : wide.value};
}

static struct token extension(struct input *in, size_t length) {
  int type = take_signed(in, 1);
  if (type != -1 || (length != 4 && length != 8 && length != 12)) Rf_error("extension %d is not a timestamp", type);
  uint64_t first = take_unsigned(in, length == 8 ? 8 : 4);
  return (struct token){TIME, length == 4 ? first : length == 8 ? (first & 0x3ffffffff) + (first >> 34) / 1e9 : take_signed(in, 8) + first / 1e9};
}

static struct token sized(struct input *in, enum kind kind, size_t length) {
  struct input trial = *in;
  take(kind == ARRAY || kind == MAP ? &trial : in, length); /* each element has at least a byte */
  return (struct token){kind, .length = length, .bytes = in->next - (kind == ARRAY || kind == MAP ? 0 : length)};
}

static struct token next_token(struct input *in) {
  int code = *take(in, 1);
  if (code < 0x80 || code >= 0xe0) return integer((signed char)code);
  if (code < 0x90) return sized(in, MAP, code - 0x80);
  if (code < 0xa0) return sized(in, ARRAY, code - 0x90);
  if (code < 0xc0) return sized(in, STR, code - 0xa0);
  if (code == 0xc0) return (struct token){NIL, NA_REAL};
  if (code == 0xc1) Rf_error("this is not MessagePack");
  if (code < 0xc4) return (struct token){BOOLEAN, code == 0xc3};
  if (code < 0xc7) return sized(in, BIN, take_unsigned(in, 1 << (code - 0xc4)));
  if (code < 0xca) return extension(in, take_unsigned(in, 1 << (code - 0xc7)));
  if (code < 0xcc) return floating(in, 4 << (code - 0xca));
  if (code < 0xd0) return integer(take_unsigned(in, 1 << (code - 0xcc)));
  if (code < 0xd4) return integer(take_signed(in, 1 << (code - 0xd0)));
  if (code < 0xd9) return extension(in, 1 << (code - 0xd4));
  if (code < 0xdc) return sized(in, STR, take_unsigned(in, 1 << (code - 0xd9)));
  return sized(in, code < 0xde ? ARRAY : MAP, take_unsigned(in, 2 << code % 2));
}

static SEXP string(struct token t) {
  if (t.kind == NIL) return NA_STRING;
  if (t.length > INT_MAX) Rf_error("a string is longer than R can hold");
  return Rf_mkCharLenCE((const char *)t.bytes, t.length, CE_UTF8);
}

/* The kind of an atomic vector that holds the next n values, with NA for nil; NIL if there is none. */
static enum kind common_kind(struct input in, size_t n) {
  enum kind common = NIL;
  while (n-- > 0) {
    enum kind kind = next_token(&in).kind;
    if (kind > STR) return NIL;
    if ((kind == INT && common == DOUBLE) || kind == NIL) continue;
    if (common != NIL && common != kind && !(common == INT && kind == DOUBLE)) return NIL;
    common = kind;
  }
  return common;
}

static SEXP take_atomic(struct input *in, enum kind kind, size_t n) {
  SEXP x = PROTECT(Rf_allocVector(kind == BOOLEAN ? LGLSXP : kind == INT ? INTSXP : kind == STR ? STRSXP : REALSXP, n));
  for (size_t i = 0; i < n; i++) {
    struct token t = next_token(in);
    if (kind == STR) SET_STRING_ELT(x, i, string(t));
    else if (kind <= INT) INTEGER(x)[i] = t.kind == NIL ? NA_INTEGER : (int)t.number;
    else REAL(x)[i] = t.number;
  }
  if (kind == TIME) {
    SEXP class = PROTECT(Rf_allocVector(STRSXP, 2));
    SET_STRING_ELT(class, 0, Rf_mkChar("POSIXct"));
    SET_STRING_ELT(class, 1, Rf_mkChar("POSIXt"));
    Rf_classgets(x, class);
    UNPROTECT(1);
  }
  UNPROTECT(1);
  return x;
}

static SEXP take_key(struct input *in) {
  struct token t = next_token(in);
  char digits[32];
  if (t.kind == STR || t.kind == BIN) return string(t);
  if (t.kind == BOOLEAN) return Rf_mkChar(t.number ? "TRUE" : "FALSE");
  if (t.kind != INT && t.kind != DOUBLE) Rf_error("a map's keys must be strings, numbers or bools, since they become names");
  snprintf(digits, sizeof digits, "%.17g", t.number);
  return Rf_mkChar(digits);
}

static SEXP take_value(struct input *in) {
  R_CheckStack();
  struct input start = *in;
  struct token t = next_token(in);
  if (t.kind == NIL) return R_NilValue;
  if (t.kind <= STR) return take_atomic(&start, t.kind, 1);
  if (t.kind == BIN) {
    SEXP x = Rf_allocVector(RAWSXP, t.length);
    if (t.length) memcpy(RAW(x), t.bytes, t.length);
    return x;
  }
  enum kind common = t.kind == ARRAY ? common_kind(*in, t.length) : NIL;
  if (common != NIL) return take_atomic(in, common, t.length);

  SEXP x = PROTECT(Rf_allocVector(VECSXP, t.length)), names = PROTECT(Rf_allocVector(STRSXP, t.kind == MAP ? t.length : 0));
  for (size_t i = 0; i < t.length; i++) {
    if (t.kind == MAP) SET_STRING_ELT(names, i, take_key(in));
    SET_VECTOR_ELT(x, i, take_value(in));
  }
  if (t.kind == MAP) Rf_setAttrib(x, R_NamesSymbol, names);
  UNPROTECT(2);
  return x;
}

SEXP decode_value(SEXP raw) {
  struct input in = {RAW(raw), RAW(raw) + XLENGTH(raw)};
  SEXP x = take_value(&in);
  if (in.next != in.end) Rf_error("bytes follow the value");
  return x;
}
