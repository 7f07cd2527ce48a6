# The forms in which data travels, as named by the argument `as`. docs/values.md has the protocol.

bare_types <- list(double = double(), integer = integer(), logical = logical(), complex = complex(), raw = raw())

# Tells whether `as` names a type whose elements travel as they are.
is_bare <- function(as) {
  form <- if (is.character(as) && length(as) == 1L) match(as, c("object", "value", names(bare_types))) else NA
  if (is.na(form)) fail('as must be "object", "value", "double", "integer", "logical", "complex" or "raw"')
  form > 2L
}

# Changes x's type only if no value changes with it.
bare <- function(x, type) {
  if (typeof(x) == type && !is.factor(x)) return(x)
  if (is.null(x)) return(bare_types[[type]])
  widens <- is.numeric(x) || is.logical(x)
  fits <- switch(type,
    double = , complex = widens,
    integer = widens && all(x == trunc(x) & abs(x) <= .Machine$integer.max, na.rm = TRUE),
    FALSE
  )
  if (!fits) fail(sprintf('this %s cannot travel as "%s"', class(x)[1L], type))
  storage.mode(x) <- type
  x
}

pack <- function(x, plain_only = FALSE) .Call(C_serialize_object, x, plain_only)

encode <- function(x, as) {
  if (is_bare(as)) bare(x, as) else if (as == "object") pack(x) else .Call(C_encode_value, x)
}

decode <- function(bytes, as, sender) {
  if (is_bare(as)) return(bytes)
  raise_excuse(bytes)
  withCallingHandlers(
    if (as == "object") unserialize(bytes) else .Call(C_decode_value, bytes),
    error = function(e) {
      fail(sprintf('cannot decode the %.0f bytes from rank %d as "%s": %s', length(bytes), sender, as, conditionMessage(e)))
    }
  )
}

# A rank that cannot encode its part of a collective sends an excuse, so that no other waits for ever.
excuse_mark <- as.raw(0xc1)

excuse <- function(error, comm) {
  c(excuse_mark, charToRaw(enc2utf8(sprintf("rank %d: %s", mpi_rank(comm), conditionMessage(error)))))
}

encode_or_excuse <- function(x, as, comm) tryCatch(encode(x, as), error = function(e) excuse(e, comm))

is_excuse <- function(bytes) length(bytes) > 0L && bytes[[1L]] == excuse_mark

raise_excuse <- function(bytes) if (is_excuse(bytes)) fail(rawToChar(bytes[-1L]))
