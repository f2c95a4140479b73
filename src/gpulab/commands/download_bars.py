"""Progress bars for `gpulab fetch` and `kit`: one for each file under way and one for all, with the time left."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console

from gpulab.depot.fetches import Transfer
from gpulab.language import tr


@contextlib.contextmanager
def bars(transfers: Callable[[], list[Transfer]], *, announce: bool = True) -> Iterator[None]:
    """Without a terminal, as in a log, each finished file gets a line instead, with `announce`."""
    console = Console(stderr=True)
    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    )
    tasks: dict[str, progress.TaskID] = {}
    announced: set[str] = set()
    stop = threading.Event()

    def draw() -> None:
        now = transfers()
        whole = Transfer(tr("all files"), sum(each.done for each in now), sum(each.size or each.done for each in now))
        shown = {each.name: each for each in (whole, *now) if each.done and not each.finished}
        for name in tasks.keys() - shown.keys():
            display.remove_task(tasks.pop(name))
        for name, each in shown.items():
            if name not in tasks:
                tasks[name] = display.add_task(name[:48], completed=each.done)
            display.update(tasks[name], completed=each.done, total=each.size)
        for each in now:
            if announce and each.finished and not console.is_terminal and each.name not in announced:
                announced.add(each.name)
                console.print(tr("fetched {name}", name=each.name), markup=False, highlight=False, soft_wrap=True)
        display.refresh()

    def keep_drawing() -> None:
        while not stop.wait(0.25):
            draw()

    drawer = threading.Thread(target=keep_drawing, daemon=True)
    with display:
        drawer.start()
        try:
            yield
        finally:
            stop.set()
            drawer.join()
            draw()
