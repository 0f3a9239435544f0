"""Every check of the audit, and every code that a finding can have."""

import re
from importlib import import_module
from pathlib import Path

import whybox
from whybox.results import Check

PACKAGE = Path(whybox.__file__).parent
FILES = [*PACKAGE.glob("checks/*.py"), PACKAGE / "engine/audit_record.py", *PACKAGE.glob("**/checks.py")]
MODULES = [
    ".".join(each.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for each in FILES
]
CHECKS = sorted(
    {each for name in MODULES for each in vars(import_module(name)).values() if isinstance(each, Check)},
    key=repr,
)
CODES = {each.code for each in CHECKS}.union(
    *(re.findall(r'Finding\(\s*"([a-z-]+)"', each.read_text()) for each in FILES)
)
