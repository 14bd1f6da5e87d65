"""The exam that is open, for the parts that follow it."""

from dataclasses import dataclass
from typing import ClassVar

from psygnal import SignalGroupDescriptor

from msvcl_app.station.editor import Editor
from msvcl_app.station.session import Session
from msvcl_app.store.database import ExamKey


@dataclass
class CurrentExam:
    events: ClassVar[SignalGroupDescriptor] = SignalGroupDescriptor()

    session: Session | None = None
    editor: Editor | None = None

    @property
    def key(self) -> ExamKey | None:
        return self.session.exam.key if self.session else None

    def show(self, session: Session | None) -> None:
        self.editor = Editor(session) if session else None  # first: those who hear of the session use it
        self.session = session
