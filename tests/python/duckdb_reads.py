"""Checks that DuckDB gets the same rows from Plinth's files as from their source, whether or not it prunes them."""

import argparse
import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal
from math import inf, nan
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = range(1000)
LONG = "p" * 62
# Each row group of 100 rows has one of these kinds of double.
DOUBLES: list[list[float | None]]
DOUBLES = [[6.0], [6.0, nan], [nan, None], [0.0], [-0.0], [-0.0, 0.0], [-inf, -1.0], [inf, 7.0], [None], [-2.0, -0.0]]

FILTERS = [
    "true",
    "id = 499",
    "id >= 500 and id < 530",
    "unsigned > 2147483648",
    "unsigned < 2147483648",
    "tiny < 0",
    "wide < 0",
    "wide >= 12345678901234567890.12",
    "price between -0.50 and 0.25",
    "day = date '1970-01-01'",
    f"text = '{LONG}語0777'",
    f"text > '{LONG}語0990'",
    f"text < '{LONG}語0010'",
    "word > 'z'",
    "word is null",
    "paid",
    "double != 6",
    "double = 0",
    "double >= 0",
    "double <= -0.0::double",
    "double > 1e300",
    "double = 'nan'::double",
    "double is not null",
    "place.x = 321",
]

OPTIONS = [
    "--codec snappy",
    "--codec zstd --page-version v2",
    "--codec gzip --encoding delta_binary_packed",
    "--codec lz4 --encoding delta_length_byte_array --page-version v2",
    "--codec none --encoding plain --encoding double=byte_stream_split",
]


def table() -> pa.Table:
    """Values that rise with the row, through the places where a signed and an unsigned order differ."""
    centred = [row - 500 for row in ROWS]
    return pa.table(
        {
            "id": pa.array(ROWS),
            "unsigned": pa.array(
                [2**31 + step * 4_000_000 + 199_999_999 * (step < 0) for step in centred], pa.uint32()
            ),
            "tiny": pa.array([(step + 50) // 5 for step in centred], pa.int8()),
            "wide": pa.array([Decimal((step + 50) * 10**17) for step in centred], pa.decimal128(30, 2)),
            "price": pa.array([Decimal(step) / 4 for step in centred], pa.decimal128(9, 2)),
            "day": [date(1970, 1, 1) + timedelta(days=step) for step in centred],
            "text": [f"{LONG}語{row:04}" for row in ROWS],
            "word": [["a", "é", None, "z"][row // 130 % 4] for row in ROWS],
            "paid": [row % 300 > 170 for row in ROWS],
            "double": [DOUBLES[row // 100][row % len(DOUBLES[row // 100])] for row in ROWS],
            "place": [None if row % 7 == 0 else {"x": row, "tags": [row, None][: row % 3]} for row in ROWS],
        }
    )


def answers(source: str, prunes: bool) -> list[str]:
    """Each filter's rows, as text, in which NaN equals itself and the two zeros differ."""
    with duckdb.connect() as database:
        if not prunes:
            database.execute("set disabled_optimizers = 'filter_pushdown,statistics_propagation'")
        queries = (f"select * from read_parquet(?) where {condition} order by id" for condition in FILTERS)
        return [repr(database.execute(query, [source]).fetchall()) for query in queries]


def faults(plinth: Path, device: str, folder: Path) -> list[str]:
    source, written = folder / "source.parquet", folder / "written.parquet"
    pq.write_table(table(), source, write_statistics=False, use_dictionary=False)
    wanted = answers(str(source), prunes=False)
    found = [f"no row has {condition}" for condition, rows in zip(FILTERS, wanted, strict=True) if rows == "[]"]
    for options in OPTIONS:
        sizes = ["--row-group-rows", "100", "--page-rows", "50"]
        subprocess.run([plinth, "rewrite", source, written, "--device", device, *sizes, *options.split()], check=True)
        for prunes in (False, True):
            results = zip(FILTERS, wanted, answers(str(written), prunes), strict=True)
            found += [f"{options}, {prunes=}: {condition}" for condition, want, got in results if want != got]
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plinth", type=Path, help="the built command")
    parser.add_argument("device")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        failed = faults(args.plinth, args.device, Path(scratch))
    print(*failed, f"DuckDB on {args.device}: {len(failed)} failed", sep="\n")
    sys.exit(1 if failed else 0)
