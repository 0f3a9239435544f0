"""How much a page shows, so that it stays readable and small however many concepts and classes there are."""

MOST_LINES = 80  # of a table; cells of a row; marks in a text
MOST_ITEMS = 12  # tables, concepts that are shown in full, typical cases, and the members of any other list
EXAMPLES = 6  # inputs in a gallery, and cases of a failure or a difference
