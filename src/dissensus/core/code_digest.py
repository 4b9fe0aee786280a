"""A digest of the code that a function runs, so that results can follow edits to it.

The source is read and never imported. In this package, each name that is used is followed to the
function, class or constant that it stands for; comments, docstrings, layout and the wording of
messages do not count. A user's modules count whole. No other library counts.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dissensus.core import source_trees
from dissensus.core.items import fingerprint
from dissensus.core.user_code import read_user_code

PACKAGE = Path(__file__).resolve().parents[1]
_ALWAYS = ""  # the name under which a module's loose statements are kept


class _Piece(NamedTuple):
    """One statement, or one entry of a table."""

    text: str
    uses: frozenset[str]  # dotted names
    entry: str | None = None


class _Module:
    """One of our files: its imports, and its statements by the name that they define."""

    def __init__(self, path: Path, name: str) -> None:
        tree = source_trees.parse(path)
        self.imports = defaultdict[str, set[str]](set)  # a name, or *, to what it may stand for
        for bound, dotted, _ in source_trees.imports(tree, name, path):
            self.imports[bound].add(dotted)
        self.statements = defaultdict[str, list[ast.stmt]](list)
        for node in tree.body:
            for defined in _defined_by(node):
                self.statements[defined].append(node)
        self._pieces: dict[str, list[_Piece]] = {}

    def pieces(self, name: str) -> list[_Piece]:
        """The statements that define a name. Each is worked out only when it is first reached."""
        if name not in self._pieces:
            nodes = self.statements.get(name, ())
            self._pieces[name] = [piece for node in nodes for piece in _pieces(node)]
        return self._pieces[name]


def code_digest(
    roots: Iterable[str],
    entries: Mapping[str, Collection[str]] = {},
    folder: Path | None = None,
) -> str:
    """The digest of `roots`, each a module or module:name, and of all that they reach.

    Of one of our tables that `entries` names, such as LOSSES, only the listed entries count. A
    user's module is looked for on Python's path, and then in `folder`.
    """
    texts, ours, used_by_the_user = set[str](), list[str](), list[str]()
    for root in roots:
        if is_ours(root):
            ours.append(root.replace(":", "."))
        else:
            code = read_user_code(root.partition(":")[0], folder)
            texts |= {f"{module}: {source}" for module, source in code.sources.items()}
            used_by_the_user += code.our_names
    # A user's code may run any entry of a table that it imports.
    return fingerprint(sorted(texts | _reached(ours, entries) | _reached(used_by_the_user, {})))


def is_ours(dotted: str) -> bool:
    """Whether a module, or module:name, lies in this package."""
    return dotted.replace(":", ".").partition(".")[0] == PACKAGE.name


def _reached(names: list[str], entries: Mapping[str, Collection[str]]) -> set[str]:
    """The text of each of our statements that these dotted names lead to."""
    pending, seen, texts = list(names), set(), set()
    while pending:
        if (dotted := pending.pop()) in seen:
            continue
        seen.add(dotted)
        owner, path, rest = _locate(dotted, PACKAGE)
        if not path:
            texts.add(dotted)
            continue
        module = _read(path, owner, path.stat().st_ctime_ns)
        name, dot, attributes = rest.partition(".")
        for defined in [_ALWAYS, name] if name else list(module.statements):
            for place, piece in enumerate(module.pieces(defined)):
                is_entry_in_use = piece.entry in entries.get(defined, [piece.entry])
                if piece.entry is None or is_entry_in_use:
                    texts.add(piece.text if piece.entry else f"{place}: {piece.text}")
                    pending += [f"{owner}.{used}" for used in piece.uses]
        pending += [source + dot + attributes for source in module.imports.get(name, ())]
        if name not in module.statements and name not in module.imports:
            pending += [f"{source}.{rest}".rstrip(".") for source in module.imports.get("*", ())]
    return texts


@cache
def _locate(dotted: str, package: Path) -> source_trees.Located:
    places = (str(package.parent),) if is_ours(dotted) else ()
    return source_trees.locate(dotted, places, cached=True)


@cache
def _read(path: Path, name: str, changed: int) -> _Module:
    """Parse a module. `changed` is its ctime, so that the cache never gives an older content."""
    return _Module(path, name)


def _defined_by(node: ast.stmt) -> list[str]:
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Pass():
            return []
        case ast.If(test=ast.Name("TYPE_CHECKING")):
            return []
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.AnnAssign(target=ast.Name(name)) | ast.AugAssign(target=ast.Name(name)):
            return [name]
        case ast.Assign(targets=[ast.Name(name)]):
            return [name]
        case ast.Assign(targets=[ast.Tuple(parts)]) if all(type(p) is ast.Name for p in parts):
            return [ast.unparse(part) for part in parts]
    return [_ALWAYS]


def _pieces(node: ast.stmt) -> list[_Piece]:
    """A statement whole, or a table of records as its order and its entries."""
    source_trees.drop_messages(node)
    match node:
        case ast.Assign([target], ast.Dict(keys, values)) if (
            all(
                isinstance(key, ast.Constant) and isinstance(value, ast.Call)
                for key, value in zip(keys, values, strict=True)
            )
            and keys
        ):
            table = ast.unparse(target)
            names = [str(getattr(key, "value", "")) for key in keys]
            return [_Piece(f"{table} = {names}", frozenset(), "")] + [
                _Piece(f"{table}[{name}] = {ast.unparse(value)}", _uses(value), name)
                for name, value in zip(names, values, strict=True)
            ]
    return [_Piece(ast.unparse(node), _uses(node))]


def _uses(node: ast.AST) -> frozenset[str]:
    """The names in a piece of code, each with the attributes that are taken of it."""
    used, pending = set(), [node]
    while pending:
        inner, attributes = pending.pop(), ""
        while isinstance(inner, ast.Attribute):
            attributes = f".{inner.attr}{attributes}"
            inner = inner.value
        if isinstance(inner, ast.Name):
            used.add(inner.id + attributes)
        else:
            pending += ast.iter_child_nodes(inner)
    return frozenset(used)
