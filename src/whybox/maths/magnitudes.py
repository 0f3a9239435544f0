"""Sample sizes, tolerances and levels that mean the same wherever they are used."""

FEWEST_NAMED = 10  # rows: to name or keep a value that fewer share may be to name a person
FEWEST_ROWS = 30  # with fewer, a share is known only to within 0.2
TRIALS = 400  # enough to tell a share to within a few points
SAMPLE = 2000  # enough for a first look at all the inputs
MOST_FITTED = 20_000  # rows of one regression or test: more cost time, and show only what does not matter
HELD_OUT = 0.2  # of a fit's inputs

SINGLE_PRECISION = 1e-6  # what it may change a score by, for no cause
RELATIVE = 1e-5  # what several steps in single precision, or a file with six digits, may lose

COVERAGE = 0.9  # of every interval
NORMAL_QUANTILE = 1.645  # for that coverage
