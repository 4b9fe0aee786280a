"""Where the workflow's files are: inside the package in a wheel, at the root in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent.parent

SNAKEFILE = ROOT / "Snakefile"
SCRIPT = ROOT / "workflow" / "scripts" / "stage.py"
QUICK_START = ROOT / "config.yaml"
DEFAULTS = ROOT / "resources" / "defaults.yaml"
PROFILE = ROOT / "profiles" / "default"
CATALOGUE = ROOT / "resources" / "datasets"
STUDIES = ROOT / "resources" / "studies"
PUBLISHED = ROOT / "resources" / "published"


def names(folder: Path, suffix: str = ".yaml") -> list[str]:
    """The names of the datasets, studies or papers in one of these folders."""
    return sorted(path.stem for path in folder.glob(f"*{suffix}"))
