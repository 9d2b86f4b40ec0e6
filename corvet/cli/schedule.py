"""`corvet schedule`"""

from contextlib import suppress
from pathlib import Path

import click

from corvet.cli.options import port_option


@click.command("schedule")
@click.option("--cron", required=True, metavar="SPEC", help="When to run, such as '0 2 * * *'.")
@click.option("--timezone", metavar="ZONE", help="Such as Europe/Oslo. By default, this machine's.")
@port_option(4200)
@click.option("--pool", metavar="NAME", help="Leave the runs to this Prefect work pool, and exit.")
@click.option(
    "--worker-dir",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Where the pool's worker has the study, if not at the same path.",
)
@click.pass_obj
def command(
    folder: Path,
    cron: str,
    timezone: str | None,
    port: int,
    pool: str | None,
    worker_dir: Path | None,
) -> None:
    """Run the study on a schedule, for as long as this command does.

    It starts a Prefect server on --port, unless your Prefect settings name one. A scheduled run
    registers a candidate, and promotes none unless promote.automatic is set.
    """
    from tzlocal import get_localzone_name

    from corvet.flows.launch import prefect_server
    from corvet.study.folder import Study

    if worker_dir and not pool:
        raise click.UsageError("--worker-dir goes with --pool.")
    study = Study(folder)
    study.check()
    name = study.params.registry.name
    zone = timezone or get_localzone_name() or "UTC"
    with prefect_server(study, port=None if pool else port, share=False) as address:
        from corvet.flows.schedule import hand_to_pool, run_here, timetable

        when = timetable(cron, zone)
        if pool and not address:
            raise click.ClickException("A pool needs your team's server. Set PREFECT_API_URL.")
        if pool:
            hand_to_pool(name, worker_dir or study.root, when, pool)
            click.echo(f"The pool {pool} at {address} runs the study at '{cron}' ({zone}).")
            return
        click.echo(
            f"Running at '{cron}' ({zone}) by {address}. `corvet ui` shows it; Ctrl-C stops."
        )
        with suppress(KeyboardInterrupt):
            run_here(name, study.root, when)
