"""Python loads this at its start. It hooks test runners and ORMs when they are imported, and gives way
to the sitecustomize that it hides."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Finder:
    """Finds nothing itself, but follows the import of each."""

    waiting = {
        "unittest": "hook_unittest",
        "_pytest.config": "hook_pytest",
        "django.db.backends.utils": "hook_django",
        "sqlalchemy.engine.default": "hook_sqlalchemy",
    }

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        hook = self.waiting.pop(name, "")
        if not hook:
            return None
        import importlib.util

        try:
            spec: "Any" = importlib.util.find_spec(name)
        finally:
            self.waiting[name] = hook
        if not spec or not hasattr(spec.loader, "get_filename") or name in sys.modules:
            return spec
        execute = spec.loader.exec_module

        def execute_and_hook(module: "Any") -> None:
            vars(spec.loader).pop("exec_module", None)
            execute(module)
            getattr(load("dbassay_marks", [HERE]), hook)(module)

        spec.loader.exec_module = execute_and_hook
        return spec


def load(name: str, folders: "list[str]") -> "Any":
    import importlib.machinery
    import importlib.util

    spec: "Any" = importlib.machinery.PathFinder.find_spec(name, folders)
    if spec and getattr(sys.modules.get(name), "__file__", None) != spec.origin:
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
if "DBASSAY_MARKS" in os.environ and "DBASSAY_TEST" not in os.environ:
    sys.meta_path.insert(0, Finder())
    if "DBASSAY_FORKS" in os.environ:
        load("dbassay_marks", [HERE])
        load("dbassay_fork", [HERE])
load("sitecustomize", sys.path)
if "DBASSAY_SERVE" in os.environ:
    load("dbassay_serve", [HERE]).start()
