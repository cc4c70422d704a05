"""Long work, which runs on the main thread, one piece at a time, because R can be called from no other."""

import queue
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from ..errors import GateforestError, GateforestWarning
from ..language import FILE, speaking
from ..progress import Progress


class Cancelled(Exception):
    """Raised at the next word of progress."""


@dataclass
class Job:
    title: str
    work: Callable[[Progress], object]
    background: bool = False
    """Nobody asked for it, so it gives way to any other."""
    text: str = ""
    share: float = 0.0
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str = ""
    cancelled: bool = False
    ended: Event = field(default_factory=Event)

    def run(self) -> None:
        with warnings.catch_warnings(record=True) as caught, speaking(FILE):
            warnings.simplefilter("always", GateforestWarning)
            try:
                self._progress("")
                self.work(self._progress)
            except Cancelled:
                self.error = "Cancelled."
            except Exception as error:  # the app and its edits must outlive a fault
                self.error = described(error)
            finally:
                own = (str(w.message) for w in caught if issubclass(w.category, GateforestWarning))
                self.warnings, self.work = list(dict.fromkeys(own)), print
                self.ended.set()

    def _progress(self, message: str) -> None:
        if self.cancelled:
            raise Cancelled
        if hasattr(message, "share"):
            self.text, self.share = str(message), message.share
        elif message:
            self.notes.append(message)


def described(error: Exception) -> str:
    if isinstance(error, GateforestError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Try fewer cells, or the command line."
    traceback.print_exception(error)
    return f"A fault in gateforest: {error!r}. Its traceback is in the console. Your edits are kept."


class Jobs:
    def __init__(self) -> None:
        self._waiting: queue.Queue[Job] = queue.Queue()
        self.last: Job | None = None
        """The latest that the user asked for."""
        self.behind: Job | None = None

    @property
    def busy(self) -> bool:
        return self.last is not None and not self.last.ended.is_set()

    def start(self, job: Job) -> Job:
        if self.busy and not job.background:
            raise GateforestError("Wait for the work in progress, or cancel it.")
        if self.behind is not None:
            self.behind.cancelled = True
        self.behind, self.last = (job, self.last) if job.background else (None, job)
        return self.queued(job)

    def queued(self, job: Job) -> Job:
        self._waiting.put(job)
        return job

    def work(self, seconds: float) -> None:
        """Runs the next job, if one comes within that time."""
        try:
            job = self._waiting.get(timeout=seconds)
        except queue.Empty:
            return
        job.run()
