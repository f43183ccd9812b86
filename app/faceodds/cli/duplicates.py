"""`faceodds duplicates`."""

from typing import TYPE_CHECKING, Annotated

import typer

from faceodds.cli import exit_codes
from faceodds.cli.remote import Csv, Json, check_one_format, in_gallery
from faceodds.cli.text import counted, print_csv, print_json_list, print_table, warn
from faceodds.defaults import DEFAULT_FALSE_PAIRS

if TYPE_CHECKING:
    from faceodds import Client

_COLUMNS = (
    *("group", "person", "other_person", "false_pairs", "score"),
    *("person_id", "other_person_id"),
)


@in_gallery
def duplicates(
    client: "Client",
    max_false_pairs: Annotated[
        float, typer.Option(help="How many pairs of different people the whole job may list.")
    ] = DEFAULT_FALSE_PAIRS,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Find people who are enrolled under several labels. The exit status is 1 if there are none.

    The service does the work and changes nothing. If the command is stopped, running it again
    joins the job that is under way.
    """
    from faceodds.cli.progress import progress_display

    check_one_format(as_json, as_csv)
    check_id = client.checks.start(max_false_pairs).check_id
    with progress_display() as show:
        check = client.checks.wait(
            check_id, lambda share: show("Comparing (%)", int(100 * share), 100)
        )
    groups = list(client.checks.duplicates(check_id))
    pairs = [
        (group.rank, pair.first, pair.second, pair) for group in groups for pair in group.pairs
    ]
    if as_json:
        print_json_list(group.model_dump(mode="json") for group in groups)
    elif as_csv:
        print_csv(
            _COLUMNS,
            (
                (rank, a.person, b.person, pair.false_pairs, pair.score, a.person_id, b.person_id)
                for rank, a, b, pair in pairs
            ),
        )
    elif groups:
        print_table(
            ("Group", "Person", "Other person", "False pairs this alike"),
            ((rank, a.person, b.person, f"{pair.false_pairs:.1e}") for rank, a, b, pair in pairs),
        )
    among = counted(check.people or 0, "person", "people")
    warn(f"Found {counted(len(groups), 'group')} of likely duplicates among {among}.")
    if not groups:
        raise typer.Exit(exit_codes.NO)
