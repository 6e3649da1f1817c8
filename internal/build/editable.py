"""Keeps a Python worker that runs in a checkout from importing the working tree's code.

An editable install points the interpreter at the working tree, through a .pth
file or an import hook, whichever folder the worker starts in. attrib gives this
file to such a worker as sitecustomize, with the folders filled in.
"""

import os
import sys

# The rest are attrib's own, which may lie inside the project.
PROJECT, TREE, *OURS = os.fsdecode(bytes.fromhex("@FOLDERS@")).split("\0")
OURS = tuple(os.path.realpath(folder) + "/" for folder in [TREE, *OURS] if folder)


def moved(path):
    """Returns the checkout's twin of a path in the working tree, and None for any other."""
    real = os.path.realpath(path) + "/"
    if not real.startswith(PROJECT + "/") or real.startswith(OURS):
        return None
    rest = real[len(PROJECT) :]
    # An interpreter and its packages may be installed inside the project.
    if "/lib/python" in rest or "/site-packages/" in rest:
        return None
    return TREE + rest[:-1]


def copied(folder):
    """Yields the files that an ordinary install of the project has put in a folder."""
    for name in os.listdir(folder):
        record = os.path.join(folder, name, "direct_url.json")
        if name.endswith(".dist-info") and os.path.exists(record):
            import json
            from urllib.parse import unquote

            with open(record, encoding="utf-8") as f:
                origin = json.load(f)
            source = unquote(origin.get("url", "")).partition("file://")[2]
            if (
                source
                and moved(source)
                and not origin.get("dir_info", {"editable": True}).get("editable")
            ):
                with open(os.path.join(folder, name, "RECORD"), encoding="utf-8") as f:
                    yield from (os.path.join(folder, line.split(",")[0]) for line in f)


class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        specs = (
            f.find_spec(name, path, target)
            for f in sys.meta_path
            if f is not cls and hasattr(f, "find_spec")
        )
        spec = next(filter(None, specs), None)
        if spec is None or not spec.has_location:
            return spec
        twin = moved(spec.origin)
        if spec.origin in COPIES or twin and not os.path.exists(twin):
            # Not an ImportError, which the worker might take for an optional module.
            raise SystemExit(
                f"attrib: both sides would import {name} from {spec.origin}, which is in neither checkout.\n"
                "Put its source's folder in the backend's env as PYTHONPATH, or have the backend's build make it"
            )
        if twin is None:
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, twin)


HERE = os.path.dirname(__file__)
sys.path[:] = [moved(entry) or entry for entry in sys.path if entry != HERE]
COPIES = {
    file
    for entry in sys.path
    if entry.endswith("-packages") and os.path.isdir(entry)
    for file in copied(entry)
}
sys.meta_path.insert(0, Finder)

# This file hides the installation's own.
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = this
