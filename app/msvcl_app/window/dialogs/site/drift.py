"""Accepted, rejected and added findings, by scanner and month."""

from msvcl_app.site.drift import COUNTS, RATES, drift
from msvcl_app.site.signed_readings import damage_note, final_readings
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.parts import label, show_rows, show_text, table
from msvcl_app.window.theme import px

_HELP = (
    "Findings in signed readings that were made with the marks on screen. More rejected or added per exam "
    "than in a scanner's earlier months can mean that its images have changed."
)


class DriftDialog(WorkingDialog):
    def __init__(self, host: Host) -> None:
        super().__init__(host, "Drift")
        widths = {"Scanner": 210, "Month": 75, "Model": 150} | dict.fromkeys(COUNTS, 82)
        self.table = table(widths | dict.fromkeys(RATES, 125))
        self.fill(label(_HELP, "quiet", wrap=True), self.table, self.note, self.problem)
        self.resize(px(1160), px(460))
        self.in_background("Counting…", _counted, self._show)

    def _show(self, counted: tuple[list[list[str]], str]) -> None:
        rows, damage = counted
        show_text(self.problem, damage)
        show_rows(self.table, rows)
        show_text(self.note, "" if rows else "No such reading is signed yet.")


def _counted() -> tuple[list[list[str]], str]:
    return drift(signed for signed, _ in final_readings()), damage_note()
