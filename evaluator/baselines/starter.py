"""The starter kit that each challenge offers for download."""

import pprint
import re
from importlib.resources import files

from evaluator.spec import Spec


def starter_kit(spec: Spec) -> str:
    """The script's text, with this challenge's metric and limits written in."""
    tables = spec.to_dict()
    settings = {name: tables[name] for name in ("slug", "title", "metric", "checks")}
    literal = pprint.pformat(settings, width=96, sort_dicts=False).replace("\n", "\n    ")
    script = (files("evaluator.baselines") / "starter_script.py").read_text(encoding="utf-8")
    # pformat escapes the organiser's text, and a function keeps re.sub from unescaping it.
    return re.sub(r"(?m)^SPEC = .*", lambda _: f"SPEC = Spec.from_dict(\n    {literal}\n)", script)
