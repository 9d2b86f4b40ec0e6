"""`corvet ui`"""

import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from corvet.cli.options import port_option


@click.command("ui")
@port_option(4200, "--prefect-port")
@port_option(5000, "--mlflow-port")
@click.pass_obj
def command(folder: Path, prefect_port: int, mlflow_port: int) -> None:
    """Open Prefect's and MLflow's pages, starting a local server for each that has none."""
    import webbrowser

    from corvet.flows.launch import prefect_server
    from corvet.flows.servers import running, running_credentials
    from corvet.registry.client import server_arguments
    from corvet.registry.records import remote_address
    from corvet.study.folder import Study

    study = Study(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as servers:
        runs = servers.enter_context(prefect_server(study, port=prefect_port))
        models = remote_address() or servers.enter_context(
            running(study, "mlflow", *server_arguments(study), port=mlflow_port)
        )
        credentials = running_credentials(study)
        click.echo(f"Prefect: {runs}{f' (password {credentials.password})' if credentials else ''}")
        click.echo(f"MLflow: {models}\nCtrl-C stops.")
        if sys.stdout.isatty():
            webbrowser.open(runs)
            webbrowser.open(models)
        signal.pause()
