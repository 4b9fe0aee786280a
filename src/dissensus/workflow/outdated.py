"""Moving aside what an earlier release wrote in a study, so that nobody takes it for current."""

import sys
from pathlib import Path

from dissensus.core import migrations
from dissensus.study import paths


def set_outdated_aside(study: Path) -> None:
    """Move the outputs that no rule renews to a folder of their own. Nothing is deleted."""
    results, outdated = study / "results", study / paths.OUTDATED
    for pattern in migrations.RETIRED_OUTPUTS:
        for path in sorted(results.glob(pattern)):
            target = outdated / path.relative_to(results)
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
                print(f"{path} is no longer renewed, so it is now {target}.", file=sys.stderr)
