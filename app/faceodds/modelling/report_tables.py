"""An evaluation as tables of text, for the terminal and the HTML report alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from faceodds.modelling.evaluate import Group, Report
from faceodds_model.evaluation.groups import GroupRates
from faceodds_model.evaluation.pairs import Decisions
from faceodds_model.evaluation.promise import TOLERANCE, Breach, breaches, can_show_promise
from faceodds_model.evaluation.rates import Share


@dataclass(frozen=True)
class Table:
    title: str
    heads: list[str]
    rows: list[list[str]]


def percent(value: float) -> str:
    # Decimal writes even the smallest share without an exponent.
    return f"{100 * value:.2f}%" if value >= 0.01 else f"{Decimal(f'{100 * value:.2g}'):f}%"


def with_interval(share: Share | None) -> str:
    if share is None:
        return "no trials"
    return f"{percent(share.value)} ({percent(share.low)[:-1]}-{percent(share.high)[:-1]})"


def summary_of(report: Report) -> str:
    counts = report.photos
    sample = f" (a sample of {counts.listed:,})" if counts.tested < counts.listed else ""
    reasons = ", ".join(f"{name} {count:,}" for name, count in counts.reasons.items())
    return (
        f"Model {report.model} on {counts.tested:,} photos{sample} of {counts.people:,} people. "
        f"No face in {counts.no_face:,}, unusable as probes {counts.not_usable:,}, refused at "
        f"enrollment {counts.not_enrollable:,}{f' ({reasons})' if reasons else ''}: all count as "
        "errors. Brackets hold 95% intervals."
    )


def tables_of(report: Report) -> Iterator[Table]:
    evaluations = report.evaluations
    if report.folds:
        rows = [
            [name, percent(f.accuracy), percent(f.standard_error), f"{f.folds}", f"{f.pairs:,}"]
            for name, f in report.folds.items()
        ]
        yield Table("Pairs file", ["Measure", "Accuracy", "Standard error", "Folds", "Pairs"], rows)
    yield Table(
        f"Right person first, among {evaluations[0].ranks.people:,} with one photo each",
        ["Measure", "Rank 1"],
        [[one.measure, with_interval(one.ranks.first)] for one in evaluations],
    )
    yield Table(
        "True pairs missed at a fixed false-match rate",
        ["Measure", "False matches", "Missed"],
        [
            [one.measure, f"1 in {1 / at.false_match_rate:,.0f}", with_interval(at.missed)]
            for one in evaluations
            for at in one.tradeoff.fixed
        ],
    )
    yield Table(
        f"Identify at the default rate, {report.protocol.faces_each} photo(s) enrolled each",
        ["Measure", "People", "Promised", "Strangers named", "Enrolled missed"],
        [
            [
                one.measure,
                f"{result.people:,}",
                percent(result.max_false_match_rate),
                with_interval(result.strangers_named),
                with_interval(result.missed),
            ]
            for one in evaluations
            for result in one.identify
        ],
    )
    yield Table(
        "Compare and verify at the default rate of 0.01%",
        ["Measure", "Call", "Strangers accepted", "True pairs missed"],
        [
            [one.measure, call, *_errors(decisions)]
            for one in evaluations
            for call, decisions in one.pair_calls.items()
        ],
    )
    if report.groups:
        yield Table(
            "By group, with strangers of the same group",
            ["Measure", "Group", "Call", "Strangers accepted", "Missed"],
            [
                [group.measure, _name(group), *row]
                for group in report.groups
                for row in _group_rows(group.rates)
            ],
        )


def broken_promises(report: Report) -> list[str]:
    """A sentence for each rate that came out too far above what was promised."""
    found = [
        in_words(one.measure, breach)
        for one in report.evaluations
        for breach in breaches(one.identify, one.pair_calls)
    ]
    for group in report.groups:
        rates = group.rates
        searches = filter(None, (rates.alone, rates.as_minority))
        for breach in breaches(searches, {"compare": rates.compare}):
            found.append(in_words(f"{group.measure}, for {_name(group)}", breach))
    return found


def verdict_on(report: Report) -> list[str]:
    if broken := broken_promises(report):
        advice = "Look for one person under two labels. If there is none, run `faceodds calibrate`."
        return ["The promise does NOT hold on these photos.", *broken, advice]
    kept = f"No rate on these photos is over {TOLERANCE:g} times its limit"
    if not can_show_promise(report.photos.people):
        return [f"{kept}, but the people are too few to show that the promise holds."]
    return [f"{kept}, so the promise holds."]


def in_words(measure: str, breach: Breach) -> str:
    return (
        f"With {measure}, {breach.call} accepted {with_interval(breach.observed)} of strangers, "
        f"against a promise of {percent(breach.promised)}."
    )


def _name(group: Group) -> str:
    return f"{group.column} = {group.value or '(empty)'}"


def _group_rows(rates: GroupRates) -> Iterator[list[str]]:
    yield [f"compare, {rates.photos:,} photos", *_errors(rates.compare)]
    for how, found in (("all", rates.alone), ("a fifth", rates.as_minority)):
        if found:
            errors = map(with_interval, (found.strangers_named, found.missed))
            yield [f"identify among {found.people}, {how} of them in the group", *errors]


def _errors(decisions: Decisions) -> list[str]:
    return [with_interval(decisions.accepted), with_interval(decisions.missed)]
