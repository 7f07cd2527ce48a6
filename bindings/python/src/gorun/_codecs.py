"""The two ways in which an object becomes a message."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple


class Codec(NamedTuple):
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]


def pickled() -> Codec:
    import pickle

    return Codec(lambda value: pickle.dumps(value, pickle.HIGHEST_PROTOCOL), pickle.loads)


def message_pack() -> Codec:
    import dataclasses

    try:
        import msgpack
    except ImportError as error:
        raise ImportError("comm.values needs the msgpack package; comm.objects does not") from error

    def simplify(value: Any) -> object:
        if isinstance(value, complex):
            return [value.real, value.imag]
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "tolist"):  # NumPy's arrays and scalars
            return value.tolist()
        raise TypeError(f"MessagePack cannot hold this {type(value).__name__}; comm.objects takes any object")

    as_datetime = 3
    return Codec(
        partial(msgpack.packb, default=simplify, datetime=True),
        partial(msgpack.unpackb, strict_map_key=False, timestamp=as_datetime, unicode_errors="surrogateescape"),
    )
