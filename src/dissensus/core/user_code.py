"""The source of a user's own modules, such as that of a loss.

It counts by whole modules, in their order, with all that they import from beside them. Anything
finer would miss an edit that works through a decorator, a table or the order of two statements.
"""

import ast
import site
import sys
from pathlib import Path
from typing import NamedTuple

from dissensus.core import source_trees

_OURS = __name__.partition(".")[0]


class UserCode(NamedTuple):
    """What a user's module runs."""

    sources: dict[str, str]  # by module, less comments and docstrings
    our_names: set[str]  # what they import from this package, as dotted names


def read_user_code(module: str, folder: Path | None) -> UserCode:
    """Read a module, from Python's path or else from `folder`, and all that it imports."""
    folders = (str(folder),) if folder else ()
    top = module.partition(".")[0]
    home = next((p for p in (*sys.path, *folders) if source_trees.exists(top, (p,))), "")
    is_installed = home in (*site.getsitepackages(), site.getusersitepackages())

    code, pending = UserCode({}, set()), [module]
    while pending:
        dotted = pending.pop()
        package = dotted.partition(".")[0]
        if package == _OURS:
            code.our_names.add(dotted)
            continue
        # What lies beside an installed package is another library, and libraries are not tracked.
        places = folders if is_installed and package != top else (home, *folders)
        name, path, _ = source_trees.locate(dotted, places)
        if name in code.sources:
            continue
        code.sources[name] = ""
        if "." in name:
            pending.append(name.rpartition(".")[0])  # importing a module runs its package
        if path:
            tree = source_trees.parse(path)
            code.sources[name] = ast.unparse(tree)
            pending += [loaded for _, _, loaded in source_trees.imports(tree, name, path)]
    return code


def is_defined(name: str, folder: Path | None) -> bool:
    """Whether the module of module:name can be found, and may have that name."""
    wanted, _, attribute = name.partition(":")
    module, path, _ = source_trees.locate(wanted, (*sys.path, *([str(folder)] if folder else [])))
    if not path or module != wanted:
        return False
    tree = source_trees.parse(path)
    bound = {bound for bound, _, _ in source_trees.imports(tree, module, path)}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            bound.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
    return attribute in bound or "*" in bound
