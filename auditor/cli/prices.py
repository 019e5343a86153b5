"""`prices refresh`."""

from typing import Annotated

import typer

from auditor.cli.options import DEFAULT_CONFIG, ConfigOption
from auditor.cli.output import count, say
from auditor.errors import AuditorError, InputError, suggestion
from auditor.runtime import Runtime

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Keep the price tables current.")


@app.command()
def refresh(
    config: ConfigOption = DEFAULT_CONFIG,
    only: Annotated[str | None, typer.Option("--cloud", metavar="NAME", help="Only this cloud.")] = None,
) -> None:
    """Fetch list prices for the accounts' regions, into prices/ beside the config."""
    from auditor.clouds import get_cloud
    from auditor.config.loading import load_config
    from auditor.cost.refresh import refresh_prices
    from auditor.cost.tables import refreshed_path

    loaded = load_config(config)
    names = list(dict.fromkeys(account.cloud for account in loaded.settings.accounts))
    if only and only not in names:
        raise InputError(f"--cloud {only}: {config} has no account on that cloud{suggestion(only, names)}")
    failures = []
    for cloud in map(get_cloud, [only] if only else names):
        if cloud.fetch_prices is None:
            say(f"{cloud.title}: no price API is supported; set rates under prices.{cloud.name} in the config")
            continue
        accounts = [account for account in loaded.settings.accounts if account.cloud == cloud.name]
        try:
            regions = refresh_prices(accounts, loaded.folder, Runtime()).regions
        except AuditorError as error:
            failures.append(str(error))
            continue
        prices = count(sum(len(rates.hourly) + len(rates.monthly) for rates in regions.values()), "price")
        where = refreshed_path(loaded.folder, cloud.name)
        say(f"{cloud.title}: {prices} for {count(len(regions), 'region')} in {where}")
    if failures:
        raise AuditorError("\n".join(failures))
