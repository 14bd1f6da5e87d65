"""The acceptance test of the active model on one scanner."""

from PySide6.QtWidgets import QComboBox

from msvcl_app.site.acceptance import AcceptanceTest, scanners
from msvcl_app.window.dialogs.site.comparison import ComparisonPage
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.message import MessageLabel
from msvcl_app.window.parts import STRETCH, column, label, row, show_text
from msvcl_app.window.theme import px
from msvcl_core.home import active_model

_HELP = (
    "Scores the active model on one scanner's signed readings. Accepted marks flatter the model that made "
    "them, so read some exams with the marks held back, and enter their pathology."
)


class AcceptanceDialog(WorkingDialog):
    def __init__(self, host: Host, device: str | None) -> None:
        super().__init__(host, "Acceptance test")
        self._device = device
        self._test: AcceptanceTest | None = None
        self.scanner, self.state, self.comparison = QComboBox(), MessageLabel(host.settings), ComparisonPage()
        self.scanner.setMinimumWidth(px(260))
        self.scanner.currentTextChanged.connect(lambda name: self.attempt(lambda: self._choose(name)))
        self._starting = self.action("Test", self._start)
        self._stopping = self.action("Stop", self._stop)
        body = column(self.comparison, STRETCH)
        body.setStretch(0, 1000)  # the spacer only fills in while there is no result
        choosing = row(label("Scanner", "title"), self.scanner, self._starting, self._stopping, STRETCH)
        self.fill(label(_HELP, "quiet", wrap=True), choosing, self.state, self.note, self.problem, body)
        self.resize(px(760), px(660))
        self.attempt(lambda: self.in_background("Counting…", scanners, self.scanner.addItems))
        self.keep_refreshing()

    def refresh(self) -> None:
        process = self._test.process if self._test else None
        running = bool(process and process.running)
        self._starting.setEnabled(process is not None and not (running or self.working))
        self.scanner.setEnabled(not self.working)
        self._stopping.setVisible(running)
        if process is None:
            state = "" if self.working else "No reading is signed yet."
        elif process.failed:
            state = "\n".join(["The test ended early.", *process.said[-3:]])
        else:
            state = "Testing. You can close this window meanwhile." if running else ""
        show_text(self.state, state)
        result = process.result if process else None
        self.comparison.setVisible(result is not None)
        if result:
            self.comparison.show_comparison(result)

    def _choose(self, scanner: str) -> None:
        self._test = AcceptanceTest(scanner)

    def _stop(self) -> None:
        if self._test:
            self._test.process.stop()

    def _start(self) -> None:
        if test := self._test:
            model, device = active_model(), self._device
            self.in_background(
                "Exporting images…",
                lambda: test.start(model, device, self.count_images),
                lambda exported: show_text(self.note, str(exported)),
            )
