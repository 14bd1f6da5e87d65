"""The Training window: what there is to learn from, the run, and how its model compares."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QPlainTextEdit, QProgressBar, QTabWidget, QWidget

from msvcl_app.privacy import discreet
from msvcl_app.site import library
from msvcl_app.site.case_counts import COLUMNS, CaseCounts, count_cases
from msvcl_app.site.data_set import Exported, site_labels
from msvcl_app.site.runs import Phase, SiteRun, latest_run, new_run
from msvcl_app.window.dialogs.site.comparison import ComparisonPage
from msvcl_app.window.dialogs.site.curve import LossCurve
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.message import MessageLabel
from msvcl_app.window.parts import STRETCH, Item, column, confirm, label, row, show_rows, show_text, table
from msvcl_app.window.theme import px
from msvcl_core.home import active_model

BUDGETS = {"15 minutes": 15, "1 hour": 60, "4 hours": 240, "12 hours": 720, "2 days": 2880}
CASES, RUN, COMPARISON = range(3)


class TrainingDialog(WorkingDialog):
    def __init__(self, host: Host, device: str | None, show_model: Callable[[Path], object]) -> None:
        super().__init__(host, "Training")
        self._device, self._show_model = device, show_model
        self._unlabelled: list[Path] = []
        self.comparison, self.pages = ComparisonPage(), QTabWidget()
        for page, title in (
            (self._cases(), "Cases"),
            (self._progress(), "Run"),
            (self.comparison, "Comparison"),
        ):
            self.pages.addTab(page, title)
        self._stopping = self.action("Stop", self._stop)
        self._resuming = self.action("Resume", lambda: self._run.train())
        self._comparing = self.action("Compare with the active model", self._compare)
        self._listing = self.action("Add to the models…", self._add_model)
        buttons = (self._stopping, self._resuming, self._comparing, self._listing)
        self.fill(self.pages, self.note, self.problem, row(*buttons, STRETCH))
        self.resize(px(820), px(700))
        self.attempt(
            lambda: self.in_background("Counting…", lambda: count_cases(site_labels()), self._counted)
        )
        if (run := latest_run()) and not run.phase.has_model:
            self.pages.setCurrentIndex(RUN)
        self.keep_refreshing()

    def _cases(self) -> QWidget:
        self.case_counts = table(dict.fromkeys(COLUMNS, 90) | {COLUMNS[0]: 200})
        self.advice = label(wrap=True)
        self._folders = MessageLabel(self.settings, "quiet")
        self._clear_folders()
        self.budget = QComboBox()
        self.budget.addItems(list(BUDGETS))
        self.budget.setCurrentIndex(1)
        self._starting = self.action("Start training", self._start, "primary")
        adding, clearing = self.action("Add…", self._add_folder), self.action("Clear", self._clear_folders)
        return _page(
            self.case_counts,
            self.advice,
            row(label("Unlabelled folders", "title"), STRETCH, adding, clearing),
            self._folders,
            row(label("Time to train", "title"), self.budget, STRETCH, self._starting),
        )

    def _progress(self) -> QWidget:
        self.state, self.bar, self.curve = label("", "title"), QProgressBar(textVisible=False), LossCurve()
        self.log = QPlainTextEdit(readOnly=True)
        self.log.setFixedHeight(px(150))
        return _page(self.state, self.bar, self.curve, self.log)

    @property
    def _run(self) -> SiteRun:
        run = latest_run()
        assert run is not None  # its buttons show only then
        return run

    def refresh(self) -> None:
        run = latest_run()
        phase = run.phase if run else None  # asked once, since the process can end at any time
        self._starting.setEnabled(not (self.working or (phase and phase.busy)))
        self._stopping.setVisible(bool(phase and phase.busy))
        self._resuming.setVisible(bool(phase and phase.unfinished) and not self.working)
        for each in (self._comparing, self._listing):
            each.setVisible(bool(phase and phase.has_model) and not self.working)
        self.pages.setTabVisible(RUN, run is not None)
        if run and phase:
            self._show_run(run, phase)
        comparison = run.comparing.result if run else None
        fresh = comparison and not self.pages.isTabVisible(COMPARISON)
        self.pages.setTabVisible(COMPARISON, comparison is not None)
        if comparison:
            self.comparison.show_comparison(comparison)
        if fresh:
            self.pages.setCurrentIndex(COMPARISON)

    def _show_run(self, run: SiteRun, phase: Phase) -> None:
        stages = run.stages()
        stage = stages[-1] if stages else None
        stepping = stage if stage and stage.done < stage.steps else None
        if phase is Phase.TRAINING and stepping:
            self.state.setText(f"Training {stepping.name}: step {stepping.done:,} of {stepping.steps:,}")
        elif phase is Phase.TRAINING and stage:
            self.state.setText(f"Working: {stage.name} is trained")
        else:
            self.state.setText(phase.value)
        self.bar.setRange(0, stepping.steps if stepping else 0 if phase.busy else 1)
        self.bar.setValue(stepping.done if stepping else int(phase.has_model))
        self.curve.show_stage(next((one for one in reversed(stages) if one.losses), None))
        said = "\n".join(
            discreet(line, self.settings) for line in [*run.training.said, *run.comparing.said][-200:]
        )
        if said != self.log.toPlainText():
            self.log.setPlainText(said)
            self.log.verticalScrollBar().setValue(self.log.verticalScrollBar().maximum())

    def _counted(self, case_counts: CaseCounts) -> None:
        show_rows(self.case_counts, case_counts.rows)
        self.advice.setText(case_counts.advice)

    def _add_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Unlabelled images"):
            self._unlabelled.append(Path(name))
            self._folders.setText("\n".join(map(str, self._unlabelled)))

    def _clear_folders(self) -> None:
        self._unlabelled.clear()
        self._folders.setText("None")

    def _start(self) -> None:
        before = latest_run()
        if before and before.phase.has_model:
            library.add(before.model)  # this window shows only the latest run
        elif before and not confirm(
            self, "Start anew", "The unfinished run will be given up.", "&Start anew"
        ):
            return
        order = active_model(), BUDGETS[self.budget.currentText()], [*self._unlabelled]
        self.in_background(
            "Exporting images…", lambda: new_run(*order, self._device, self.count_images), self._started
        )

    def _started(self, exported: Exported) -> None:
        show_text(self.note, f"{exported}\nYou can close this window, or MSVCL. The run goes on.")
        self.refresh()
        self.pages.setCurrentIndex(RUN)

    def _stop(self) -> None:
        self._run.training.stop()
        self._run.comparing.stop()

    def _compare(self) -> None:
        self._run.compare(active_model())
        self.pages.setCurrentIndex(RUN)

    def _add_model(self) -> None:
        self._show_model(library.add(self._run.model))


def _page(*items: Item) -> QWidget:
    page = QWidget()
    page.setLayout(column(*items, gap=10, margin=(0, 12)))
    return page
