"""Where reads run. All stores of a process share one event loop and a few threads.

Code that reads is written once, as coroutines. For a remote store they run on the loop, where
waiting costs no thread and can be cut short, and hand their decoding to the threads. For a local
store nothing ever waits, so a thread runs the coroutine straight through.
"""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from geozarr_explore.model.errors import FetchError
from geozarr_explore.model.job import current_job

T = TypeVar("T")
Work = Callable[[], Coroutine[Any, Any, T]]

#: The deadline for a call into a library that tells nothing of its progress.
CALL_SECONDS = 300

_promised: ContextVar[Future[Any] | None] = ContextVar("geozarr_explore_promised", default=None)


def per_process(make: Callable[[], T]) -> Callable[[], T]:
    """Make something once in each process, since threads and sockets do not survive a fork.

    A child keeps its parent's too: collecting that would shut the parent's connections.
    """
    made: dict[int, T] = {}

    @wraps(make)
    def get() -> T:
        process = os.getpid()
        return made[process] if process in made else made.setdefault(process, make())

    return get


@per_process
def event_loop() -> asyncio.AbstractEventLoop:
    """The loop. Its thread does not keep the interpreter from exiting."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="geozarr-requests", daemon=True).start()
    return loop


@per_process
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(8, os.cpu_count() or 2), thread_name_prefix="geozarr-decode")


def _is_on_loop() -> bool:
    return _promised.get() is not None


async def compute(function: Callable[..., T], *arguments: Any) -> T:
    """Do work that needs the processor or a disk, without holding up the loop."""
    if not _is_on_loop():
        return function(*arguments)
    return await asyncio.wrap_future(_workers().submit(function, *arguments))


async def in_own_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Make a call that may block for long. If it is given up, nothing waits for its end."""
    if not _is_on_loop():
        return function(*arguments)
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:  # A panic in Rust is one, and would stop the loop.
            future.set_exception(RuntimeError(f"{type(error).__name__}: {error}"))

    threading.Thread(target=run, name="geozarr-call", daemon=True).start()
    return await asyncio.wrap_future(future)


async def on_other_loop(loop: asyncio.AbstractEventLoop, call: Coroutine[Any, Any, T]) -> T:
    """Run a library's coroutine where its connections are. Giving it up cancels it there."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, loop))


def begin() -> None:
    """A request is about to leave. Work that was given up ends here; other work now finishes."""
    future = _promised.get()
    if future is None or future.running():
        return
    if future.done() or not future.set_running_or_notify_cancel():
        raise asyncio.CancelledError


def wait_for(futures: Collection[Future[Any]], may_fail: Collection[Future[Any]] = ()) -> None:
    """Wait until all are done or one fails, staying open to cancellation and interrupts.

    The failure of one that is in `may_fail` is passed over.
    """
    job = current_job()
    # An interrupt inside `concurrent.futures.wait` can leave the futures' locks held for good.
    finished: SimpleQueue[Future[Any]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    remaining = len(futures)
    while remaining:
        job.check()
        try:
            future = finished.get(timeout=0.1)
        except Empty:
            continue
        remaining -= 1
        if not future.cancelled() and future not in may_fail:
            future.result()


def _straight_through(work: Work[T]) -> T:
    try:
        work().send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise RuntimeError("A local back end waited for the event loop.")


class Tasks:
    """The reads of one store that are under way."""

    def __init__(self, remote: bool, label: str) -> None:
        self._remote, self._label = remote, label
        self._running: set[asyncio.Task[Any]] = set()
        self.is_closed = False

    def submit(self, work: Work[T]) -> Future[T]:
        """Start work. Its future can be cancelled until the first request leaves."""
        self._check_open()
        if not self._remote:
            return _workers().submit(self._run_locally, work)
        future: Future[T] = Future()
        event_loop().call_soon_threadsafe(self._start, work, future)
        return future

    def run(self, work: Work[T]) -> T:
        """Do work, and wait for it."""
        return self.run_all([work])[0] if self._remote else self._run_locally(work)

    def run_all(self, works: Collection[Work[T]]) -> list[T]:
        """Do several, at once where requests are slow. The first failure is raised."""
        if not self._remote:
            return list(map(self._run_locally, works))
        futures = list(map(self.submit, works))
        try:
            wait_for(futures)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def close(self) -> None:
        """End all work at once. Whoever waits for it gets an error."""
        self.is_closed = True
        if self._remote:
            event_loop().call_soon_threadsafe(self._cancel_all)

    def _check_open(self) -> None:
        if self.is_closed:
            raise self._closed_error()

    def _closed_error(self) -> FetchError:
        return FetchError(f"{self._label} was closed. Open it again to read from it.")

    def _run_locally(self, work: Work[T]) -> T:
        self._check_open()
        return _straight_through(work)

    def _start(self, work: Work[T], future: Future[T]) -> None:
        async def run() -> T:
            self._check_open()
            _promised.set(future)
            return await work()

        task = event_loop().create_task(run())
        self._running.add(task)
        task.add_done_callback(lambda _: self._finish(task, future))

    def _finish(self, task: asyncio.Task[T], future: Future[T]) -> None:
        self._running.discard(task)
        error = self._closed_error() if task.cancelled() else task.exception()
        with suppress(InvalidStateError):  # It was given up.
            if error is None:
                future.set_result(task.result())
            else:
                future.set_exception(error)

    def _cancel_all(self) -> None:
        for task in self._running:
            task.cancel()
