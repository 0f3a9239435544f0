"""How several runs' figures are written in one cell of a table."""


def count(marks):
    return f"{int(marks.sum())} of {len(marks)}"


def span(values, form=".2f"):
    return "–".join(dict.fromkeys(format(each, form) for each in (values.min(), values.max())))
