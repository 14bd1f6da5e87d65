"""A table as people really save it gives the clean table's result."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from data_sets import IMAGES, MASSES, write_set, write_tables
from msvcl_core.errors import UserError
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import Side, Spacing, View
from msvcl_core.tables.cells import BadCell, parse_number
from msvcl_core.tables.images import read_image_table
from msvcl_training.data.loading import load_samples


def continental(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";"))


SAVED_AS = {
    "semicolons and decimal commas": continental,
    "tabs": lambda text: text.replace(",", "\t"),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "byte-order mark": lambda text: "\ufeff" + text,
    "title row": lambda text: "Study of 2024; path, to data,,,\n\n" + text,
    "separator hint": lambda text: "sep=;\n" + continental(text),
    "empty rows": lambda text: text.replace("\n", "\n,,,,\n\n"),
    "upper case": str.upper,
    "words for sides": lambda text: text.replace(",L,", ",left,").replace(",R,", ",Right,"),
    "Windows paths": lambda text: text.replace("images/", ".\\images\\"),
    "another machine's drive": lambda text: text.replace("images/", "D:\\Studies\\2024\\images\\"),
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "spaces": lambda text: text.replace(",", " , "),
    "spelled-out headers": lambda text: text.replace("row_mm", "Row (mm)").replace("birads", "BI-RADS"),
    "whole numbers with a point": lambda text: text.replace(",4,", ",4.0,").replace("png,1,30", "png,1.0,30"),
    "an empty first column": lambda text: "".join(f",{line}\n" for line in text.splitlines()),
    "joined tables": lambda text: text + text.splitlines()[0],
    "all at once": lambda text: "\ufeffLabels;;\r\n;;\r\n" + continental(text).upper().replace("/", "\\"),
}


def test_the_clean_tables_give_these_values(tmp_path):
    cc, mlo, other, unknown = load_samples([write_set(tmp_path)])
    assert (cc.image.side, cc.image.view, cc.image.vendor) == (Side.LEFT, View.CC, "ge")
    assert cc.image.spacing == Spacing(0.3005, 0.189)
    assert [(m.box, m.lesion, m.birads, m.malignant) for m in cc.masses + mlo.masses] == [
        (Box(20.5, 40, 75.4, 83), "1", "4A", True),
        (Box(30, 96.25, 66, 138.5), "1", "4", True),
        (Box(100, 10, 130, 50), "2", "2", False),
    ]
    assert (other.annotated, other.density, other.split) == (False, "A", "val")
    assert (unknown.image.side, unknown.density, unknown.annotated, unknown.masses) == (None, None, True, ())


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_form_gives_the_clean_result(tmp_path, form):
    clean = load_samples([write_set(tmp_path)])
    write_tables(tmp_path, SAVED_AS[form](IMAGES), SAVED_AS[form](MASSES))
    assert load_samples([tmp_path / "images.csv"]) == clean


def test_rows_are_numbered_as_the_spreadsheet_shows_them(tmp_path):
    write_set(tmp_path, "Title\n\n" + IMAGES.replace("\n", "\n\n", 1).replace(",R,", ",both,"))
    rows = read_image_table(tmp_path / "images.csv")
    assert [(row.number, row.problems) for row in rows if row.problems] == [
        (7, ("side is 'both'. Write L or R, or leave it empty.",))
    ]


def test_a_number_that_could_be_thousands_is_refused(tmp_path):
    write_set(tmp_path, masses="path;x0;y0;x1;y1\nimages/a_cc.png;1.234;10;90;90\n")
    with pytest.raises(UserError, match=r"row 2: x0 is '1.234'. That may be a decimal or a thousands mark"):
        load_samples([tmp_path])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (IMAGES.encode("utf-16"), "CSV UTF-8"),
        (b"", "no column named path"),
        (b"path,side,Side\na.png,L,R\n", "two columns named side"),
        (IMAGES.replace("0.3005", "0,3005").encode(), "row 2: It has more cells than the header"),
        (IMAGES.replace("yes,train", 'yes,"train', 1).encode(), "row 2: A quote is not closed"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, content, message):
    (write_set(tmp_path) / "images.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        load_samples([tmp_path])


@settings(derandomize=True, max_examples=200)
@given(st.integers(0, 9_999_999), st.integers(0, 4), st.sampled_from([".,", ",.", ", ", ".'"]), st.booleans())
def test_numbers_are_read_in_any_convention(digits, places, marks, grouped):
    value = digits / 10**places
    text = f"{value:{',' if grouped else ''}.{places}f}".translate(str.maketrans(".,", marks))
    assert parse_number(text, decimal=marks[0]) == pytest.approx(value)


@pytest.mark.parametrize("text", ["inf", "1e999", "1.2.3", "1,23,4", "e5", ".", "12 mm²", "1_0"])
def test_what_is_no_number_is_refused(text):
    with pytest.raises(BadCell):
        parse_number(text, ".")
