"""The command line. Commands import what they need when they run, so that --help is instant."""

import gc
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from whybox.cli import asking, demo, fitting, one_input, reviewing, serving, validating
from whybox.cli.flags import with_groups
from whybox.errors import WhyboxError


class _BareSwitches:
    """Typer would show a switch as taking a value, as in --help <bool>."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for each in parameters:
            if getattr(each, "is_flag", False):
                each.metavar = ""
        return parameters


class _Command(_BareSwitches, TyperCommand): ...


class _Group(_BareSwitches, TyperGroup): ...


app = typer.Typer(cls=_Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(demo.demo, one_input.why, fitting.discover, fitting.distill, fitting.biases),
    *(asking.explain, asking.what_if, asking.reasons, asking.recourse),
    *(reviewing.effects, reviewing.compare, reviewing.graph, reviewing.audit, reviewing.report),
    *(validating.mistakes, validating.shift, validating.augment),
    *(fitting.rename, serving.serve),
):
    app.command(cls=_Command)(with_groups(command))


def _print_version(asked: bool) -> None:
    if asked:
        print("whybox", version("whybox"))
        raise typer.Exit


@app.callback()
def _whybox(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Explain a black-box model in human concepts, and check each explanation against the model.

    Exit codes: 0 done, 1 the audit found a failure, 2 bad input, 3 too little evidence for an expectation.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command in this process.

    Args:
        arguments: What follows `whybox` on the command line. By default, the process's own.

    Returns:
        The exit code: 0 when done, 1 when an audit fails, 2 for bad input, 3 if an expectation is untested.

    Example:
        >>> main(["demo", "no such demo"])
        2
    """
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _print_warning
        try:
            app(arguments, prog_name="whybox")
        except SystemExit as done:
            return int(done.code or 0)
        except (WhyboxError, OSError, MemoryError) as error:
            print(f"error: {str(error) or 'Out of memory.'}", file=sys.stderr)
    return typer.BadParameter.exit_code  # bad input ends as a bad flag does


def run() -> None:
    """The `whybox` program. Collecting garbage as often as usual would take a fifth of a short run."""
    gc.set_threshold(200_000)
    code = main()
    gc.freeze()  # Python looks once more as it exits
    sys.exit(code)


def _print_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)
