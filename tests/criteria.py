"""Every criterion of the audit, and every code that a finding can have."""

import re
from importlib import import_module
from pathlib import Path

import whybox
from whybox.core.checks import Criterion

PACKAGE = Path(whybox.__file__).parent
FILES = [*PACKAGE.glob("checks/*.py"), *PACKAGE.glob("**/checks.py")]
MODULES = [
    ".".join(each.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for each in FILES
]
CRITERIA = sorted(
    {each for name in MODULES for each in vars(import_module(name)).values() if isinstance(each, Criterion)},
    key=repr,
)
CODES = {each.code for each in CRITERIA}.union(
    *(re.findall(r'Finding\(\s*"([a-z-]+)"', each.read_text()) for each in FILES)
)
