"""The type of a column of text, as the SQL that converts it. What could be read two ways is refused."""

import re
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from whybox.data.concepts import CODE
from whybox.data.table_options import TableOptions
from whybox.errors import WhyboxError, warn

MISSING = "'NA', 'N/A', 'n/a', '#N/A', '<NA>', 'NaN', 'nan', 'NULL', 'null'"
NO_NUMBER = "'none', 'na', 'n/a', 'nan', 'null', '?', '-', '–', '.'"  # missing too, in a column of numbers
NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf(inity)?))"
GROUPED = r"[+-]?(\d{1,3}([., ']\d{3})+|\d+)([.,]\d+)?"
WITH_UNIT = r"[$€£] ?[+-]?[\d.,]+|[+-]?[\d.,]+ ?[%$€£]|[+-]?[\d.,]+ [\pL/°]{1,6}|[－-]?[０-９．]+"
PERCENTAGE = r"\d+([.,]\d+)? ?%"
NEGATIVE = r"\([\d.,]+\)|[\d.,]+-|[−–][\d.,]+"
FORMULA_ERROR = r"#(DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)"
ISO_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?([T ]\d.*)?"
DAYS = ["%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
DAYS += ["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"]
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Column:
    """The column `key` of the table `cells`, whose `line` is each row's place in the file."""

    connection: DuckDBPyConnection
    key: str
    name: str
    options: TableOptions

    @property
    def cell(self) -> str:
        return f"(CASE WHEN {self.key} NOT IN ({MISSING}) THEN {self.key} END)"

    def ask(self, *expressions: str) -> Any:
        return self.connection.execute(f"SELECT {', '.join(expressions)} FROM cells").fetchall()[0]

    def refuse(self, condition: str, advice: str) -> WhyboxError:
        value, line = self.ask(
            *(f"arg_min({each}, line) FILTER ({condition})" for each in (self.key, "line"))
        )
        return WhyboxError(f"Row {line}, column {self.name!r} has {value[:60]!r}. {advice}")

    def typed(self) -> str:
        if self.options.keeps_text(self.name):
            return self.key
        if self.options.is_words(self.name):
            return self._text()
        return self._plain_number() or self._percentage() or self._number() or self._date() or self._word()

    def _percentage(self) -> str | None:
        if not self.options.is_share(self.name):
            return None
        if not self.ask(f"bool_and({self._matches(PERCENTAGE)}) FILTER ({self.cell} NOTNULL)")[0]:
            return None
        return f"CAST(replace(rtrim({self.cell}, ' %'), ',', '.') || 'e-2' AS DOUBLE)"

    def _text(self) -> str:
        """NA is empty, as pandas has it, though among codes it may be Namibia or North America."""
        doubtful = f"{self.key} = 'NA'"
        coded = f"bool_and(regexp_full_match({self.cell}, '{CODE}'))"
        if self.ask(f"bool_or({doubtful})")[0] and self.ask(coded)[0]:
            advice = "It is read as an empty cell. If it is a code, give the table as Parquet."
            warn(str(self.refuse(doubtful, advice)))
        return self.cell

    def _plain_number(self) -> str | None:
        """The usual case, settled without the patterns below, which are ten times slower."""
        if self.options.decimal != "." or self.options.thousands:
            return None
        number = f"try_cast({self.key} AS DOUBLE)"
        filled, numbers, whole, largest = self.ask(
            f"count({self.key})",
            f"count({number}) FILTER ({self.key} NOT LIKE '%\\_%' ESCAPE '\\')",
            f"bool_and(coalesce({number} = trunc({number}), false))",
            f"max(abs({number}))",
        )
        if numbers < filled or not (largest or 0) < 2**53:
            return None
        return f"CAST({number} AS BIGINT)" if whole else number

    def _digits(self) -> str:
        """The cell in the plain spelling of a number, or NULL."""
        point, group = self.options.decimal, self.options.thousands
        whole = rf"(\d{{1,3}}({re.escape(group)}\d{{3}})+|\d+)" if group else r"\d+"
        local = rf"[+-]?{whole}({re.escape(point)}\d+)?([eE][+-]?\d+)?"
        plain = NUMBER if point == "." else r"[+-]?\d\.\d+[eE][+-]?\d+"
        spelled = f"replace(replace({self.key}, {quoted(group or '_')}, ''), ',', '.')"
        second = "" if point == "." and not group else f"WHEN {self._matches(local)} THEN {spelled}"
        return f"(CASE WHEN {self._matches(plain)} THEN {self.key} {second} END)"

    def _matches(self, pattern: str) -> str:
        return f"regexp_full_match({self.key}, {quoted(pattern)})"

    def _number(self) -> str | None:
        digits = self._digits()
        stray = f"{digits} IS NULL AND lower({self.cell}) NOT IN ({NO_NUMBER})"
        numbers, strays, rows, whole, longest = self.ask(
            f"count({digits})",
            f"count(*) FILTER ({stray})",
            "count(*)",
            rf"bool_and(regexp_full_match({digits}, '[+-]?\d+(\.0*)?'))",
            f"max(length(split_part({digits}, '.', 1)))",
        )
        if strays:
            self._check_strays(stray, numbers, strays)
            return None
        if whole and longest > 18:  # an identifier, which a float would round
            return self.cell
        return f"CAST({digits} AS {'BIGINT' if whole and numbers == rows else 'DOUBLE'})"

    def _check_strays(self, stray: str, numbers: int, strays: int) -> None:
        patterns = (GROUPED, NEGATIVE, WITH_UNIT, r"\w+", FORMULA_ERROR)
        grouped, negative, units, codes, errors, distinct = self.ask(
            *(f"count(*) FILTER ({stray} AND {self._matches(each)})" for each in patterns),
            f"approx_count_distinct({self.key})",
        )
        if grouped == strays:
            raise self.refuse(
                stray,
                "Say how numbers are written: --decimal , for 12,5; --thousands , for 1,234.5; "
                "--decimal , --thousands . for 1.234,5; --thousands ' ' for 1 234.",
            )
        if negative == strays:
            raise self.refuse(stray, "Write negative numbers with a hyphen in front, as in -1.5.")
        if errors == strays or (distinct > 12 and numbers >= 5 * strays and codes < strays):
            raise self.refuse(stray, "The rest of the column is numbers. Correct or empty that cell.")
        # A few values that repeat, such as 1, 2 and 3+, are categories, unless the odd one stands alone.
        suspect = distinct > 12 or (codes == 0 and (strays == 1 or 2 * distinct > numbers + strays))
        if suspect and (2 * numbers >= strays or units == strays):
            warn(str(self.refuse(stray, "That is not a plain number, so the whole column is read as text.")))

    def _date(self) -> str | None:
        filled, iso, dated = self.ask(
            f"count({self.cell})",
            f"count(*) FILTER ({self._matches(ISO_DATE)})",
            "count(*) FILTER (" + self._matches(r"(\d\d?[-./ ]\w+[-./ ]|\pL+ \d\d?, )\d{2,4}( .*)?") + ")",
        )
        given = self.options.date_format
        readings = {}
        if given and "%" in given:
            readings[given] = f"try_strptime({self.cell}, {quoted(given)})"
        if iso == filled:
            readings["ISO"] = f"CAST(try_cast({self.cell} AS TIMESTAMPTZ) AS TIMESTAMP)"
        for day in DAYS if dated == filled else ():
            spellings = ", ".join(quoted(day + time) for time in TIMES)
            readings[day] = f"try_strptime({self.cell}, [{spellings}])"
        fitting = [
            form
            for form, sql in readings.items()
            if self.ask(f"count(*) FILTER (year({sql}) > 999)")[0] == filled
        ]
        if len(fitting) > 1 and fitting[0] != given:
            differ = f"{readings[fitting[0]]} <> {readings[fitting[1]]}"
            if self.ask(f"count(*) FILTER ({differ})")[0]:
                flags = " or ".join(f"--date-format {form}" for form in fitting)
                raise self.refuse(differ, f"Is the day or the month first? Say {flags}.")
        return readings[fitting[0]] if fitting else None

    def _word(self) -> str:
        """True and false become booleans. Yes and no stay words, each in its commonest letter case."""
        lower = f"lower({self.cell})"
        truths, answers = self.ask(
            f"bool_and({lower} IN ('true', 'false'))",
            f"bool_and({lower} IN ('true', 'false', 'yes', 'no', 'y', 'n', '0', '1'))",
        )
        if truths:
            return f"({lower} = 'true')"
        if not answers:
            return self._text()
        counts = f"SELECT {self.cell} AS word FROM cells WHERE word NOTNULL GROUP BY 1 ORDER BY count(*), 1"
        usual = {word.lower(): word for (word,) in self.connection.execute(counts).fetchall()}
        return f"CASE {lower} {' '.join(f'WHEN {quoted(k)} THEN {quoted(v)}' for k, v in usual.items())} END"
