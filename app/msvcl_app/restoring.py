"""`msvcl restore`: lists the store's backups, and goes back to one."""

import typer

from msvcl_app.store.backups import RESTORING, backups, backups_folder, restore
from msvcl_app.store.store import store_file
from msvcl_core.errors import UserError


def restore_backup(number: int | None, only_list: bool) -> None:
    store = store_file()
    present = {backup.number: backup for backup in backups(store)}
    if not present:
        raise UserError(f"There is no backup in {backups_folder(store)}. Check MSVCL_HOME.")
    if number is None or only_list:
        typer.echo("\n".join(map(str, present.values())))
    if only_list:
        return
    if number is None:
        typer.echo(RESTORING)
        number = int(typer.prompt("Restore which", max(present), type=int))
    if number not in present:
        raise UserError(f"There is no backup {number}. 'msvcl restore --list' names them.")
    aside = restore(store, present[number])
    typer.echo(f"{present[number]} is restored.")
    if aside:
        typer.echo(f"The file that it replaced is in {aside}.")
