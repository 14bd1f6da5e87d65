"""Cuts CBIS-DDSM into the data sets of docs/adaptation.md. Usage: cohorts.py CBIS_DDSM OUT"""

import csv
import random
import shutil
import sys
from pathlib import Path

HELD_OUT = "howtek"
SITE_SIZES = (20, 50)
VAL_SHARE = 15 / (65 + 15)  # as in a site's own export

Rows = list[dict[str, str]]


def cohorts(images: Rows) -> dict[str, Rows]:
    site = [row for row in images if row["domain"] == HELD_OUT]
    others = [row for row in images if row["domain"] != HELD_OUT]
    return {
        "parent": [row for row in others if row["split"] != "test"],
        **{f"site-{size}": small_site(site, size) for size in SITE_SIZES},
        "site-all": [row for row in site if row["split"] != "test"],
        HELD_OUT: [row for row in site if row["split"] != "train"],
        "others": [row for row in others if row["split"] != "train"],
    }


def small_site(images: Rows, size: int) -> Rows:
    """Its own `val` patients count within the size. The vendor's `val` stays free for choosing settings."""
    patients = sorted({row["patient"] for row in images if row["split"] == "train"})
    random.Random(0).shuffle(patients)
    trained = round(size * (1 - VAL_SHARE))
    split = {patient: "train" if place < trained else "val" for place, patient in enumerate(patients[:size])}
    return [row | {"split": split[row["patient"]]} for row in images if row["patient"] in split]


def read(table: Path) -> Rows:
    return list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))


def write(table: Path, rows: Rows) -> None:
    with table.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def main(source: Path, out: Path) -> None:
    masses = read(source / "masses.csv")
    for name, images in cohorts(read(source / "images.csv")).items():
        paths = {row["path"] for row in images}
        for path in paths:
            (out / name / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / path, out / name / path)
        write(out / name / "images.csv", images)
        write(out / name / "masses.csv", [row for row in masses if row["path"] in paths])
        print(f"{name}: {len({row['patient'] for row in images})} patients, {len(images)} images")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
