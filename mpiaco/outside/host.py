"""The process in which a rank calls a Python solver. It is started with the ends of two pipes.

Every rank waits for it to start, so it imports little. Each message is one pickle.
"""

import math
import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO


def send(pipe: BinaryIO, message: Any) -> None:
    left = memoryview(pickle.dumps(message))
    while left:
        left = left[pipe.write(left) :]


def _call(function: Callable[..., Any], instance: Any, seed: int, parameters: Any) -> Any:
    """The cost, the seconds, each new best with its count of evaluations, and that count."""
    started = time.perf_counter()
    result = function(instance, seed, **parameters)
    if isinstance(result, Iterator):
        best, improvements, count = math.inf, [], 0
        for count, cost in enumerate(map(float, result), 1):
            if cost < best:
                improvements.append((count, best := cost))
        if not count:
            raise TypeError("the solver yielded no cost")
        return best, time.perf_counter() - started, improvements, count
    pair = isinstance(result, tuple | list)
    try:
        cost, seconds = map(float, result if pair else (result, time.perf_counter() - started))
    except (TypeError, ValueError):
        raise TypeError(f"the solver returned {result!r:.200}, not cost or (cost, time)") from None
    return cost, seconds, [], 0


def _serve(orders: BinaryIO, answers: BinaryIO) -> None:
    sys.path[:] = pickle.load(orders)
    function = pickle.loads(pickle.load(orders))
    send(answers, None)
    instances: dict[str, Any] = {}
    while True:
        key, instance, seed, parameters = pickle.load(orders)
        try:
            answer = _call(function, instances.setdefault(key, instance), seed, parameters)
        except Exception as error:
            frames = error.__traceback__ and error.__traceback__.tb_next
            traceback.print_exception(type(error), error, frames and frames.tb_next)
            answer = type(error).__name__
        sys.stdout.flush()
        sys.stderr.flush()
        send(answers, answer)


if __name__ == "__main__":
    ends = [int(number) for number in sys.argv[1:]]
    del sys.argv[1:]
    for end in ends:
        os.set_inheritable(end, False)
    _serve(os.fdopen(ends[0], "rb"), os.fdopen(ends[1], "wb", 0))
