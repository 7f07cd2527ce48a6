"""Every call, on any number of ranks. Each rank runs all the checks, in order."""

import array
import dataclasses
import datetime
import gc
import operator
import os
import signal
import threading
import weakref
from unittest import TestCase

import numpy as np
from numpy.testing import assert_array_equal as equal

import gorun

comm = gorun.world()
rank, size = comm.rank, comm.size
left, right, last = (rank - 1) % size, (rank + 1) % size, size - 1
raises = TestCase().assertRaisesRegex


def rows(length, dtype=float):
    """What each rank has."""
    return (np.arange(size)[:, None] + np.arange(length) % 3 + 1).astype(dtype)


def check_messages():
    for length in (0, 1, 300_000):
        data, room = rows(length), np.zeros(length + 1)
        assert comm.sendrecv(data[rank], right, room, left, 7) == (left, 7, length)
        equal(room[:-1], data[left])
    sending = comm.isend(b"bytes", right, 3)
    assert comm.probe(left) == (left, 3, 5)
    room = bytearray(5)
    assert comm.recv(room, tag=3).source == left and room == b"bytes"
    sending.wait()
    comm.send(room, gorun.NO_RANK)
    assert comm.recv(room, gorun.NO_RANK).count == 0
    record = np.array([(rank, 0.5)], dtype=[("Order", "i4"), ("x", "f8")])
    comm.bcast(record, last)
    assert record["Order"] == last


def check_requests():
    rooms = [array.array("i", [0]) for _ in range(3)]
    receives = [comm.irecv(room, left, tag) for tag, room in enumerate(rooms)]
    assert not receives[0].done()
    with raises(TimeoutError, "no request has finished"):
        gorun.wait_any(receives, timeout=0.01)
    with raises(gorun.Error, "given twice"):
        gorun.wait_any([receives[0]] * 2)
    assert receives[0].cancel()
    with raises(gorun.Error, "cancelled"):
        receives[0].wait()
    comm.barrier()
    comm.send(array.array("i", [rank]), right, 2)
    assert gorun.wait_any(receives[1:]) == 1 and rooms[2][0] == left
    comm.barrier()
    comm.send(array.array("i", [1, 2]), right, 1)
    with raises(gorun.Error, "8 .*4"):
        gorun.wait_all(receives[1:])
    assert receives[2].wait() == (left, 2, 1) and not receives[2].cancel()


def check_dropped_request_keeps_its_array():
    data, room = np.full(1 << 20, rank), np.empty(1 << 20, int)
    alive = weakref.ref(data)
    comm.isend(data, right)
    del data
    gc.collect()
    assert alive() is not None
    comm.recv(room, left)
    assert (room == left).all()
    while alive() is not None:
        comm.isend(b"", gorun.NO_RANK).wait()


def check_reductions():
    for dtype in "bBhHiIlLqQfdgFD":
        data = rows(5, dtype)
        equal(comm.allreduce(data[rank]), data.sum(0, dtype=dtype))
    data = rows(2 * size * 20_000, np.int64)
    for op, ufunc in {"prod": np.multiply, "min": np.minimum, "max": np.maximum, "xor": np.bitwise_xor}.items():
        equal(comm.allreduce(data[rank], op), ufunc.reduce(data))
    equal(comm.allreduce(np.array([True, rank == 0]), "all"), [True, size == 1])
    assert repr(comm.allreduce(2)) == str(2 * size) and comm.allreduce(np.empty(0)).size == 0
    assert comm.exscan(1) == rank and comm.reduce(0.5) == (None if rank else size / 2)
    equal(comm.allreduce(data.T[:, rank]), data.sum(0))
    equal(comm.allgather(rank), range(size))
    own = data[rank].copy()
    assert comm.allreduce(own, out=own) is own
    equal(own, data.sum(0))
    equal(comm.reduce(data[rank], root=last), data.sum(0) if rank == last else None)
    equal(comm.scan(data[rank]), data[: rank + 1].sum(0))
    equal(comm.exscan(data[rank]), data[:rank].sum(0))
    equal(comm.reduce_scatter(data[rank]), np.split(data.sum(0), size)[rank])


def check_movement():
    for length in (0, size, 30_000 * size):
        data = rows(length)
        equal(comm.allgather(data[rank]), data)
        equal(comm.gather(data[rank], last), data if rank == last else None)
        equal(comm.scatter(data if rank == last else None, last, out=np.empty(length)), data[rank])
        wanted, own = np.split(data, size, axis=1)[rank].ravel(), data[rank].copy()
        equal(comm.alltoall(own), wanted)
        equal(comm.alltoall(own, out=own), wanted)
        comm.bcast(data[rank], last)
        equal(data[rank], rows(length)[last])


def check_objects_and_values():
    for channel in (comm.objects, comm.values):
        things = [{"rank": i, "text": "é" * 100_000 * i, 5: [None, b"x"]} for i in range(size)]
        assert channel.sendrecv(things[rank], right, left) == things[left]
        channel.send(rank, right, 9)
        value, status = channel.recv_with_status(tag=9)
        assert value == status.source == left and channel.recv(gorun.NO_RANK) is None
        assert channel.bcast(things[rank], last) == things[last]
        assert channel.scatter(things if rank == last else None, last) == things[rank]
        assert channel.gather(things[rank], last) == (things if rank == last else None)
        assert channel.allgather(things[rank]) == things
        assert channel.alltoall([[rank, i] for i in range(size)]) == [[i, rank] for i in range(size)]
        assert channel.allreduce([rank], operator.add) == list(range(size))

    point, now = dataclasses.make_dataclass("Point", ["X", "Z"]), datetime.datetime(2001, 2, 3, tzinfo=datetime.UTC)
    assert comm.values.bcast([point(np.arange(2), 1j), now]) == [{"X": [0, 1], "Z": [0, 1]}, now]


def check_exchange_that_times_out_withdraws_its_send():
    if size == 1:
        return
    with raises(TimeoutError, "timed out"):
        comm.objects.sendrecv(bytes(8 << 20), right, rank, 11, timeout=0.01)
    comm.barrier()
    comm.objects.send("next", right, 11)
    assert comm.objects.recv(left, 11) == "next"


def check_failure_to_encode_reaches_every_rank():
    for channel in (comm.objects, comm.values):
        own = threading.Lock() if rank == last else 1
        for call, *args in [
            (channel.allgather, own),
            (channel.bcast, own, last),
            (channel.alltoall, [own] * size),
            (channel.allreduce, [own], operator.add),
            (channel.scatter, [], last),
        ]:
            with raises(gorun.Error, f"rank {last}: .*(lock|not 0)"):
                call(*args)
    comm.objects.send({}, right)
    with raises(gorun.Error, f"cannot decode the .* from rank {left}"):
        comm.values.recv(left)


def check_bad_arguments():
    a = np.zeros(2 * size)
    for kind, text, call in [
        (TypeError, "comm.objects", lambda: comm.send([1], 0)),
        (TypeError, "Python objects", lambda: comm.send(np.array([{}]), 0)),
        (TypeError, "lacks its argument 'to'", lambda: comm.send(a, tag=1)),
        (TypeError, "argument 'dest'", lambda: comm.send(a, dest=0)),
        (TypeError, "at most 3", lambda: comm.recv(a, 0, 0, 1.0)),
        (TypeError, "expected a request", lambda: gorun.wait_all([None])),
        (TypeError, "integer", lambda: comm.send(a, 0.0)),
        (TypeError, "cannot reduce", lambda: comm.allreduce(a.astype(">f8"))),
        (TypeError, "cannot reduce", lambda: comm.allreduce(a.astype(np.float16))),
        (TypeError, "another element type", lambda: comm.allreduce(a, out=a.astype(int))),
        (ValueError, "not contiguous", lambda: comm.send(np.zeros((2, 2)).T, 0)),
        (ValueError, "read-only", lambda: comm.recv(b"x")),
        (ValueError, "out has 8 bytes", lambda: comm.allgather(a, out=np.zeros(1))),
        (ValueError, "op must be", lambda: comm.allreduce(a, "mean")),
        (ValueError, "overlap", lambda: comm.sendrecv(a, 0, a, 0)),
        (ValueError, "timeout must be", lambda: comm.barrier(timeout=-1)),
        (OverflowError, "32 bits", lambda: comm.send(a, 1 << 32)),
        (gorun.Error, "no such rank", lambda: comm.send(a, size)),
        (gorun.Error, "root", lambda: comm.bcast(a, size)),
        (gorun.Error, "invalid tag", lambda: comm.isend(a, 0, -5)),
    ]:
        with raises(kind, text):
            call()


def check_communicators():
    with comm.split(rank % 2, -rank) as half:
        assert half.objects.allgather(rank) == list(range(rank % 2, size, 2))[::-1]
        assert half.local_rank == half.rank
    with raises(gorun.Error, "closed"):
        half.barrier()
    assert comm.split(None) is None


def check_timeouts():
    with raises(TimeoutError, rf"Recv\(from {left}, tag 4\)"):
        comm.recv(bytearray(1), left, 4, timeout=0.01)
    with raises(TimeoutError, ""):
        comm.objects.recv(tag=4, timeout=0)
    with comm.dup() as own:
        if size > 1 and rank == 0:
            with raises(TimeoutError, "Barrier"):
                own.barrier(timeout=0.01)
        comm.barrier()
        if rank > 0:
            with raises(gorun.Error, "rank 0 gave up"):
                own.barrier()  # rank 0 did enter this one, so it succeeds if it outruns the news
                own.barrier()


def check_timeout_amid_other_traffic():
    def chatter():
        while not over.is_set():
            comm.sendrecv(b"x", rank, bytearray(1), rank, 5)

    over, thread = threading.Event(), threading.Thread(target=chatter)
    thread.start()
    with raises(TimeoutError, "Recv"):
        comm.recv(bytearray(1), left, 4, timeout=0.01)
    over.set()
    thread.join()


def check_other_threads_run_while_one_waits():
    threading.Timer(0.02, comm.objects.send, ("from a thread", right, 6)).start()
    assert comm.objects.recv(left, 6) == "from a thread"


def check_signals():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with raises(KeyboardInterrupt, ""):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        comm.recv(bytearray(1), tag=8)
    # A handler that raises nothing leaves the call waiting, and may make calls itself.
    signal.signal(signal.SIGALRM, lambda *_: comm.objects.send("alarm", rank, 8))
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    assert comm.objects.recv(rank, 8) == "alarm"


def check_forked_child_is_refused():
    if (child := os.fork()) == 0:
        try:
            comm.barrier()
        except gorun.Error as error:
            os._exit("forked child" not in str(error))
        os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
        comm.barrier()
if rank == 0:
    print("ok")
