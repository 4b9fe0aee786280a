"""The bounds of `make validate` can fail."""

import pytest

from validation import __main__ as command
from validation.rows import coverage_row, rate_row


def outcomes(hits, draws=200):
    return [True] * hits + [False] * (draws - hits)


@pytest.mark.parametrize(
    ("hits", "holds"), [((184, 190), True), ((183, 200), False), ((185, 185), False)]
)
def test_a_coverage_must_hold_in_each_design_and_on_average(hits, holds):
    covered = {f"design {k}": outcomes(n) for k, n in enumerate(hits)}
    assert coverage_row("", "", "", covered, 200).holds == holds


@pytest.mark.parametrize(("hits", "holds"), [((19, 1), True), ((20, 0), False), ((11, 11), False)])
def test_a_rate_must_hold_on_average_and_within_luck_in_each_design(hits, holds):
    """Of 200 draws at 5%, over 19 happen with a chance of 0.003, and over 18 with one of 0.006."""
    happened = {f"design {k}": outcomes(n) for k, n in enumerate(hits)}
    assert rate_row("", "", "", happened, 0.05).holds == holds


def failing(mirror):
    yield rate_row("A statement", "A truth", "A coin", {"": [True]}, 0)


def test_a_failing_row_fails_the_command_and_only_a_whole_run_writes_the_page(
    monkeypatch, capsys, tmp_path
):
    (page := tmp_path / "page.md").write_text(old := f"Mine.\n{command.GENERATED}Old rows.")
    monkeypatch.setattr(command, "PAGE", page)
    monkeypatch.setattr(command, "JOBS", {"A job": [failing], "Another": [outcomes]})
    assert command.main(["failing"]) == 1
    assert "| **fails** |" in capsys.readouterr().out and page.read_text() == old
    monkeypatch.setattr(command, "JOBS", {"A job": [failing]})
    command.main([])
    assert page.read_text().startswith("Mine.") and "0 of 1 rows hold" in page.read_text()
