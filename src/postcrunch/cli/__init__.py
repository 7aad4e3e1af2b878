"""The `postcrunch` command: a thin skin over the library."""

import gc
import importlib
import io
import os
import signal
import sys
import time
from typing import NoReturn

import click

from postcrunch import system
from postcrunch.analyses import ANALYSES
from postcrunch.cli.streams import prepare_streams
from postcrunch.errors import PostcrunchError

# Each analysis is a command too. These have a file each, which is imported only when it is used.
TOOLS = {
    "report": "Write many analyses from one pass over the sources.",
    "serve": "Explore the sources in a browser, with a JSON API.",
    "ingest": "Read the sources once into a store, which answers any command at once.",
    "store": "Look after a store.",
    "flatten": "Stream Twitter input as Wuclan's tab-separated flat records.",
    "explain": "Show how an answer comes about.",
    "slurm": "Print an sbatch script that runs a command on many ranks.",
    "scaling": "Time a command on more and more ranks, and fit its serial fraction.",
    "generate": "Write a made-up dump.",
    "demo": "Make up a dump, run the main job on it, and write its report.",
}
COMMANDS = ANALYSES | TOOLS
_signals: list[int] = []


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in ANALYSES:
            return importlib.import_module(f"{__name__}.analysis").command_for(cmd_name)
        if cmd_name in TOOLS:
            return getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in (("Analyses", ANALYSES), ("Tools", TOOLS)):
            with formatter.section(title):
                formatter.write_dl(list(commands.items()))


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="postcrunch")
@click.option("--debug", is_flag=True, expose_value=False, help="Show a traceback on failure.")
def postcrunch() -> None:
    """Exact answers from dumps of social posts.

    A SOURCE is a file, folder, glob, URL, store, or - for standard input. Its format is found
    from its content. Try: postcrunch demo
    """
    gc.freeze()  # the command is imported by now, and looking through that takes 20 ms
    _keep_arrow_from_pandas()


class _NoPandas:
    """An import hook. A None in `sys.modules` would not do: compiled code takes it for a module."""

    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _keep_arrow_from_pandas() -> None:
    """Arrow looks for it once, as on giving out a time, and the import doubles a small run."""
    if arrow := sys.modules.get("pyarrow"):
        sys.meta_path.insert(0, _NoPandas)
        arrow.array([])
        sys.meta_path.remove(_NoPandas)


def _interrupt(number: int, _: object) -> NoReturn:
    """The signal is noted, because libraries pass the exception on as errors of their own."""
    _signals.append(number)
    raise KeyboardInterrupt


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads is all we would use
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    sys.setswitchinterval(0.0005)  # a worker that leaves a kernel must not wait long for the lock
    prepare_streams()
    for number in system.ENDING_SIGNALS:  # so temporary files are removed
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    try:
        # On Windows, Click would put file names in place of a query's `*`. Sources do their own.
        code = postcrunch.main(None, "postcrunch", standalone_mode=False, windows_expand_args=False)
        code = code or 0
        sys.stdout.flush()
    except BaseException as error:
        _fail(error)
    # If a rank skips its exit handlers, MPICH's launcher now and then kills the others.
    if "distributed" in sys.modules or "mpi4py.MPI" in sys.modules:
        sys.exit(code)
    os._exit(code)  # tearing down the libraries takes longer than a small run


def _fail(error: BaseException) -> NoReturn:
    interrupted = bool(_signals) or isinstance(error, click.Abort)
    if interrupted and "mpi4py.MPI" not in sys.modules:
        os._exit(130)  # an import may have been cut short, and no other rank waits
    from postcrunch.cli.messages import say
    from postcrunch.engine.communicator import current_communicator

    comm = current_communicator()
    if comm.rank:
        time.sleep(0.5)  # if every rank has failed alike, the first one's message is enough
    code = 1
    if isinstance(error, click.ClickException):
        error.show(usage := io.StringIO())
        say(usage.getvalue().removesuffix("\n"))
        code = error.exit_code
    elif interrupted:
        code = 130
    elif system.is_broken_pipe(error) or isinstance(error, SystemExit):  # as Click passes it on
        code = 0  # the reader of the pipe has all it wants
    elif "--debug" in sys.argv:
        import traceback

        traceback.print_exception(error)
        code = getattr(error, "exit_code", 1)
    else:
        where = f" on rank {comm.rank}" if comm.rank else ""
        expected = isinstance(error, PostcrunchError | OSError)
        advice = "" if expected else f" ({type(error).__name__}; --debug shows where)"
        say(f"error{where}: {error}{advice}")
        code = getattr(error, "exit_code", 1)
    comm.abort(code)
