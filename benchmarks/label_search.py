"""How long a page of people takes to find or sort, in a large gallery on SQLite.

python -m benchmarks.label_search [PEOPLE]
"""

import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from faceodds.records import Paging, PeopleOrder
from faceodds.settings import Settings
from faceodds.store.database import open_database
from faceodds.store.galleries import gallery_named
from faceodds.store.people import NewPerson, add_people, list_people

SYLLABLES = [start + vowel for start in "bdfghjklmnprstvwz" for vowel in "aeiouéü"]
AT_ONCE = 10_000
CASES: dict[str, tuple[str | None, PeopleOrder]] = {
    "a search that finds nobody": ("Kowalczyk", "oldest"),
    "... of two common words": ("bada kemi", "oldest"),
    "a search that finds many": ("ba", "oldest"),
    "everybody, by name": (None, "name"),
}


def main(people: int) -> None:
    chance = random.Random(0)

    def name() -> str:
        return "".join(chance.choices(SYLLABLES, k=chance.randint(3, 5))).title()

    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None)
        with closing(open_database(settings)) as database:
            for _ in range(people // AT_ONCE):
                with database.write() as write:
                    gallery = gallery_named(write.connection, "default")
                    some = [NewPerson(f"{name()} {name()}") for _ in range(AT_ONCE)]
                    add_people(write, gallery, some)
            for case, (search, order) in CASES.items():
                times = []
                for _ in range(5):
                    start = time.perf_counter()
                    with database.read() as connection:
                        page = list_people(connection, gallery.id, Paging(100), None, search, order)
                    times.append(time.perf_counter() - start)
                print(f"{case}: {1000 * statistics.median(times):.0f} ms, {len(page.items)} found")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
