import re
import sys

from msvcl_app.doctor import SYNTAXES, examine
from msvcl_resources import STARTER_MODEL


def verdicts(output):
    return {name: verdict for verdict, name in re.findall(r"^(ok|FAILED) +(.+?)  ", output, re.MULTILINE)}


def test_a_sound_installation_passes_every_check(capsys, home):
    home.mkdir(mode=0o755)
    assert examine(STARTER_MODEL, "cpu")
    output = capsys.readouterr().out
    assert {*SYNTAXES, "Window", "Device", "Model", "Self-test"} <= verdicts(output).keys()
    assert "4 synthetic views analysed" in output
    assert "none yet" in output and not (home / "readings.sqlite").exists()
    assert sys.platform == "win32" or home.stat().st_mode & 0o077 == 0  # it will name patients


def test_each_broken_part_is_named_and_the_rest_is_still_checked(capsys, home, tmp_path):
    home.write_text("a file where the folder should be")
    assert not examine(tmp_path / "no-model", "cpu")
    output = capsys.readouterr().out
    assert [name for name, verdict in verdicts(output).items() if verdict != "ok"] == [
        "Storage",
        "Model",
        "Self-test",
    ]
    assert "Set MSVCL_HOME" in output
