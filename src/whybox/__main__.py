"""python -m whybox"""

from whybox.cli import run

run()
