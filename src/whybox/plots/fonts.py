"""Find the system's fonts for letters that Matplotlib's own lacks, such as Chinese and Japanese."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text


def with_fallback_fonts(figure: Figure) -> Figure:
    own = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    lacking = {
        text: {each for each in text.get_text() if each.isprintable() and not own.get_char_index(ord(each))}
        for text in figure.findobj(Text)
    }
    families = _covering(frozenset().union(*lacking.values()))
    for text in filter(lacking.get, lacking) if families else ():
        text.set(fontfamily=[*text.get_fontfamily(), *families], fontweight="normal")  # many have no bold
    return figure


@cache
def _covering(letters: frozenset[str]) -> list[str]:
    """The names of fonts that have these letters between them, as far as any has."""
    families = []
    for path in sorted(font_manager.findSystemFonts()) if letters else ():
        with suppress(OSError, RuntimeError):  # a broken font, or one of bitmaps
            font = FT2Font(path)
            if held := {each for each in letters if font.get_char_index(ord(each))}:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                letters -= held
    return families
