"""The `gazeproof` command. Exit 1 is a verdict against, 2 is bad input or usage, 3 is a fault in gazeproof."""

import io
import sys
import traceback

import typer

from gazeproof.cli import bands, bundle, changepoint, check, gate, init, ledger, pupil, report, selection, stages
from gazeproof.errors import InputError

app = typer.Typer(
    help="Eye-tracking methods whose error rates are checked, and the tools that check them.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    bands.bands,
    changepoint.changepoint,
    selection.selection,
    pupil.pupil,
    check.check,
    stages.freeze,
    stages.run,
    stages.aggregate,
    stages.audit,
    stages.replay,
    stages.contract,
    gate.gate,
    gate.status,
    gate.studies,
    report.report,
    bundle.bundle,
    init.init,
):
    app.command()(command)
app.add_typer(ledger.app, name="ledger")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, OSError) as error:
        print(f"gazeproof: {error}", *getattr(error, "__notes__", []), sep="\n", file=sys.stderr)
        sys.exit(2)
    except Exception:
        # Python would exit with 1, which means a verdict.
        traceback.print_exc()
        sys.exit(3)
