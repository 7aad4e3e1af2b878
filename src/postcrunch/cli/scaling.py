import re
import shlex
from pathlib import Path
from typing import Any

import click

from postcrunch.cli import common, flags
from postcrunch.cli.slurm import checked, job_options
from postcrunch.sources.urls import on_disk


@click.command()
@click.option("--ranks", default="1,2,8", show_default=True, help="The series to run here.")
@click.option("--launcher", default="mpiexec", show_default=True, help="With any flags it needs.")
@click.option(
    "--out",
    metavar="DIR",
    default="scaling",
    show_default=True,
    help="For profiles, jobs and the chart.",
)
@click.option(
    "--slurm", is_flag=True, help="Write the 1x1, 1x8 and 2x4 jobs instead of running here."
)
@flags.table_or_json
@job_options
@click.argument("command", metavar="[-- COMMAND...]", nargs=-1, callback=checked)
def scaling(
    command: tuple[str, ...],
    ranks: str,
    launcher: str,
    out: str,
    slurm: bool,
    format: str | None,
    submit: bool,
    **job: Any,
) -> None:
    """Time a command on more and more ranks, and fit its serial fraction.

    With no command, it reads back the profiles that jobs have left in --out.

    Example: postcrunch scaling --ranks 1,2,8 -- authors big.json
    """
    from postcrunch.cluster import scaling
    from postcrunch.cluster import slurm as batch

    if not re.fullmatch(r"[1-9]\d{0,4}(, ?[1-9]\d{0,4})*", ranks):
        raise click.BadParameter("write it like 1,2,8", param_hint="--ranks")
    folder = Path(on_disk(out, "an output"))
    profiles = sorted(folder.glob("*x*.json"))
    if command:
        folder.mkdir(parents=True, exist_ok=True)
        if slurm or submit:
            for path in scaling.write_jobs(command, folder, batch.Job(**flags.given(job))):
                click.echo(
                    batch.submit(path.read_text("utf-8"), command)
                    if submit
                    else shlex.join(["sbatch", str(path)])
                )
            click.echo(f"When they have run: postcrunch scaling --out {shlex.quote(out)}", err=True)
            return
        profiles = scaling.run_here(command, [*map(int, ranks.split(","))], folder, launcher)
    summary = scaling.summarise(profiles)
    scaling.chart(summary, folder / "chart.html")
    common.show(summary, format)
    click.echo(f"wrote {folder / 'chart.html'}", err=True)
