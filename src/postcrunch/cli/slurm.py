from typing import Any

import click

from postcrunch.cli import flags
from postcrunch.cli.messages import say
from postcrunch.sources.urls import name_of

job_options = flags.group(
    click.option("--time", metavar="TIME", help="The time limit. Default: 10:00."),
    click.option("--partition", metavar="NAME", help="The queue to run in."),
    click.option("--account", metavar="NAME", help="The project to charge."),
    click.option("--mem", metavar="SIZE", help="Memory for each node, such as 16G."),
    click.option("--module", metavar="NAME", multiple=True, help="Load this first. Repeatable."),
    click.option("--mpi", metavar="TYPE", help="srun's --mpi, if the site's default is not right."),
    click.option("--submit", is_flag=True, help="Hand it to sbatch."),
    flags.debug,
)


def checked(context: click.Context, _: click.Parameter, words: tuple[str, ...]) -> tuple[str, ...]:
    """A slip in a job's command would otherwise show only after the wait in the queue."""
    from postcrunch.cluster.slurm import arguments_of

    root = context.find_root()
    if given := [word for word in arguments_of(words) if word != "--debug"]:
        assert isinstance(root.command, click.Group)
        name, command, arguments = root.command.resolve_command(root, given)
        assert command
        command.make_context(name, arguments, root)
    return words


@click.command()
@click.option("--nodes", type=click.IntRange(1), help="Default: 1.")
@click.option("--tasks-per-node", type=click.IntRange(1), help="Default: 1.")
@click.option("--cpus-per-task", type=click.IntRange(1), help="Threads in each rank. Default: 1.")
@job_options
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True, callback=checked)
def slurm(command: tuple[str, ...], submit: bool, **options: Any) -> None:
    """Print an sbatch script that runs a command on many ranks.

    Example: postcrunch slurm --nodes 2 --tasks-per-node 4 --time 10:00 -- authors big.json
    """
    from postcrunch.cluster import slurm

    script = slurm.Job(**flags.given(options)).script(command)
    click.echo(slurm.submit(script, command) + "\n" if submit else script, nl=False)
    for name, url in {}.items() if submit else slurm.secret_urls(command).items():
        say(f"before sbatch, export {name} as the whole URL of {name_of(url)}")
