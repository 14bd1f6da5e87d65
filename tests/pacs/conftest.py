import pytest
from pydicom import uid

from exported import write_exam
from msvcl_app.pacs.inbox import Inbox
from msvcl_app.store.store import Store
from pacs_nodes import ORTHANC, Orthanc, push


@pytest.fixture
def store():
    store = Store()
    yield store
    store.close()


@pytest.fixture
def inbox(store):
    return Inbox(store.received)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Holds three visits of patient A, and one each of two others. Tests may add studies of their own."""
    if not ORTHANC:
        pytest.skip("needs Orthanc")
    folder = tmp_path_factory.mktemp("archive")
    first = {"PatientID": "A1", "PatientName": "Müller^Zoë", "SpecificCharacterSet": "ISO_IR 100"}
    with Orthanc(folder / "orthanc") as orthanc:
        files = [
            *write_exam(folder / "now", syntax=uid.JPEGLSLossless, **first, StudyDate="20250301"),
            *write_exam(folder / "prior", ["LCC"], **first, StudyDate="20230301"),
            *write_exam(folder / "oldest", ["LCC"], **first, StudyDate="20210301"),
            *write_exam(
                folder / "other", ["LCC"], PatientID="A2", PatientName="Other^Ann", StudyDate="20240301"
            ),
            *write_exam(
                folder / "star", ["LCC"], PatientID="A*", PatientName="Star^Sue", StudyDate="20240401"
            ),
        ]
        assert set(push(orthanc.node, files)) == {0}
        orthanc.originals = folder
        yield orthanc
