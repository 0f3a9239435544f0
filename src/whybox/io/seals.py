"""A last line by which whybox knows a text file as its own and unchanged, which it may then replace."""

import hashlib
from pathlib import Path

from whybox.errors import WhyboxError

HTML, TOML = "<!-- {} -->\n", "# {}\n"


def sealed(text: str, comment: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return text + comment.format(f"whybox replaces this file only while it is unchanged: {digest}")


def check_replaceable(path: Path, comment: str) -> None:
    if not path.exists():
        return
    text = path.read_bytes().decode(errors="replace") if path.is_file() else ""
    if text != sealed(text[: -len(sealed("", comment))], comment):
        raise WhyboxError(
            f"{path} would be replaced, but whybox did not write it as it stands. Move it, or choose another "
            "name with -o."
        )
