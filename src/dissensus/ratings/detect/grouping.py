"""Fields that many items share. Left out of the split, they leak into the test items."""

from collections import Counter

from dissensus.core.errors import quoted
from dissensus.ratings.detect.columns import Sample
from dissensus.ratings.detect.layout import Layout
from dissensus.ratings.formats import names


def group_warnings(sample: Sample, layout: Layout) -> list[str]:
    """A warning if many items share the value of a column that may be their group."""
    if layout.group:
        return []
    keys = sample.keys(layout.text or layout.item)
    rows = list({key: row for row, key in enumerate(keys)}.values())  # one for each item
    fields = layout.text if len(layout.text) > 1 else []
    shared = []
    for column in map(sample.column, [*fields, *layout.unused(sample.table)]):
        words = names.words(column.name)
        called = not names.GROUP.isdisjoint(words)
        sizes = Counter(column.cells[row] for row in rows if column.cells[row].strip())
        sharing = sum(size for size in sizes.values() if size > 1)
        if len(sizes) < (2 if called else 10) or sharing < len(rows) / 5:
            continue
        prose = column.wordy and not column.listed
        telling = called or words[-1:] == ["id"] or prose or column.index in fields
        if telling and (len(rows) == len(keys) or column.fixed_by(keys)):
            shared.append(f"{quoted(column.name)} ({sharing / len(rows):.0%} of items)")
    if not shared:
        return []
    return [
        f"Items share their {', '.join(shared)}. If that makes them alike, pass the column as "
        "--group, so that they stay on one side of the split."
    ]
