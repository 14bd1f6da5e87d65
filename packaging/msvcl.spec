# The PyInstaller recipe for every system. It packs the torch that is installed, CPU or CUDA.
import re
import sys
from importlib.metadata import version
from pathlib import Path
from sysconfig import get_path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(CONF["specpath"])
WORK, DIST = Path(CONF["workpath"]), Path(CONF["distpath"])
sys.path.insert(0, str(HERE))

from notices import write_notices  # noqa: E402

from msvcl_app.doctor import LIBRARIES  # noqa: E402
from msvcl_resources import FOLDER as RESOURCES  # noqa: E402

NEVER_IMPORTED = [
    *("_pytest", "hypothesis", "mypy", "py", "pytest"),  # for development
    *("_gdbm", "libjpeg", "readline"),  # GPL
    *("OpenGL", "PyQt5", "PyQt6", "pyqtgraph.examples", "pyqtgraph.opengl"),  # pyqtgraph's options
    *("hf_xet", "pandas", "tkinter", "triton"),
]
NEVER_LOADED = re.compile(
    r"Qt6?(Qml|Quick|Pdf|VirtualKeyboard)|virtualkeyboard|qpdf|(?i:eglfs)|qvnc|qtuiotouch|Qt/translations"
    r"|torch/(include|share|test)/|torch/bin/(?!torch_shm_manager)"
    r"|cv2/data/|pydicom/data/(test|charset)_files|mpl-data/sample_data|^hypothesis"
    # Qt's GTK theme, and what only it needs.
    r"|qgtk3|^lib(gtk|gdk|atk|atspi|cairo|pango|epoxy|pixman|thai|datrie|fribidi|harfbuzz\.|graphite2)[^/]*$"
    r"|^libX(composite|cursor|damage|fixes|i|inerama|randr|render)\.so"
    # A system's graphics driver needs that system's own.
    r"|^lib(gbm|stdc\+\+|gcc_s)\.so"
)
# Whether each has a console. On Windows a windowed program cannot print, so `analyze` needs a twin.
PROGRAMS = {"msvcl": False, "msvcl-train": True} | (
    {"msvcl-console": True} if sys.platform == "win32" else {}
)


def drawn_icon():
    reader = QImageReader(str(RESOURCES / "icons" / "msvcl.svg"))
    reader.setScaledSize(QSize(512, 512))
    if not reader.read().save(str(WORK / "msvcl.png")):
        raise SystemExit(f"The icon cannot be drawn: {reader.errorString()}")
    return str(WORK / "msvcl.png")


def needed(files):
    return [file for file in files if not NEVER_LOADED.search(Path(file[0]).as_posix())]


icon = drawn_icon()
found = Analysis(
    [str(HERE / "start.py")],
    # Opened by file name: torchvision's operators, and the built-ins of CUDA's run-time compiler.
    binaries=[
        *collect_dynamic_libs("torchvision", search_patterns=["*.so", "*.pyd", "*.dll", "*.dylib"]),
        *((str(file), ".") for file in Path(get_path("platlib")).glob("nvidia/*/lib/libnvrtc-builtins.so*")),
    ],
    datas=[
        *(file for name in ("msvcl_resources", "msvcl_training") for file in collect_data_files(name)),
        *(file for name in ("msvcl", "pylibjpeg-openjpeg", *LIBRARIES) for file in copy_metadata(name)),
    ],
    # pydicom finds its decoders by name, and pyqtgraph these parts of Qt.
    hiddenimports=["gdcm", "jpeg_ls", "openjpeg", "pylibjpeg", "PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"],
    excludes=NEVER_IMPORTED,
    hooksconfig={"matplotlib": {"backends": ["SVG", "Agg"]}},
    noarchive=True,  # so that the programs share one copy of the Python code
)
binaries, datas = needed(found.binaries), needed(found.datas)
programs = [
    EXE(
        PYZ(found.pure),
        found.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else icon,
    )
    for name, console in PROGRAMS.items()
]
write_notices({Path(name): Path(source) for name, source, _ in binaries + datas}, WORK / "licences")
datas += [(f"licences/{file.name}", str(file), "DATA") for file in (WORK / "licences").iterdir()]
folder = COLLECT(*programs, binaries, datas, name="msvcl")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="MSVCL.app",
        icon=icon,
        bundle_identifier="org.msvcl.viewer",
        version=version("msvcl").partition(".dev")[0],  # macOS takes numbers only
        info_plist={
            "CFBundleExecutable": "msvcl",
            "LSBackgroundOnly": False,  # else it follows the console program
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "DICOM",
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",
                    "LSItemContentTypes": ["org.nema.dicom", "public.folder"],
                }
            ],
        },
    )

size = sum(file.lstat().st_size for file in (DIST / "msvcl").rglob("*"))
print(f"{DIST / 'msvcl'} takes {size / 2**20:,.0f} MiB, with torch {version('torch')}.")
