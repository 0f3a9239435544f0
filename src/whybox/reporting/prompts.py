"""A language model's whole prompt, before and after an edit."""

from whybox.blackbox.language.template import Template
from whybox.core.domain import Inputs
from whybox.core.views import MarkedText, Segment
from whybox.domains.text.drawing import difference
from whybox.reporting.limits import MOST_ITEMS


def before_and_after(template: Template, real: Inputs, edited: Inputs) -> list[MarkedText]:
    """Of one input. The words that differ are marked in both, or a field that differs in many places."""
    views = [MarkedText([Segment("", template.texts[0])]) for _ in (real, edited)]
    (olds,), (news,) = (template.cells(each.for_model()) for each in (real, edited))
    for old, new, after in zip(olds, news, template.texts[1:], strict=True):
        segments = difference(old, new).segments
        if len(segments) > MOST_ITEMS:
            segments = [Segment("del", old), Segment("ins", new)]
        for view, own, role in zip(views, ("del", "ins"), ("mark", "ins"), strict=True):
            view.segments.extend(Segment(e.role and role, e.text) for e in segments if e.role in ("", own))
            view.segments.append(Segment("", after))
    return views
