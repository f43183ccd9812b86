"""How a long job tells of its progress."""

from collections.abc import Callable

OnProgress = Callable[[str, int, int | None], None]  # the step, how much is done, and of how much


def counting(on_progress: OnProgress, step: str, total: int) -> Callable[[int], None]:
    """Begins a step. Call the result with each further amount that is done."""
    done = 0

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        on_progress(step, min(done, total), total)

    advance(0)
    return advance
