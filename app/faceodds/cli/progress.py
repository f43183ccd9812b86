"""Progress of a long job, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int | None], None]]:
    """Gives `show(step, done, total)`: a bar on a terminal, and a line for each tenth in a log."""
    console = Console(stderr=True, markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bar = Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    current: tuple[str, int] | None = None

    def show(step: str, done: int, total: int | None) -> None:
        nonlocal current
        if current is None or current[0] != step:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(step, total=total)
        bar.update(bar.task_ids[0], completed=done)
        reached = (step, 10 * done // total if total else 0)
        if reached != current and not console.is_terminal:
            console.print(f"{step}: {done:,} of {total:,}" if total else step)
        current = reached

    with bar:
        yield show
