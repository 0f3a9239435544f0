"""python -m whybox"""

from whybox.cli import main

raise SystemExit(main())
