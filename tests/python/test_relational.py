"""Joins and sorts of random tables, with DuckDB as the judge."""

import ctypes
import os
import unittest
from collections.abc import Iterator
from ctypes import c_bool, c_size_t, c_uint32, c_uint64, c_void_p
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise
from math import inf, nan
from random import Random
from typing import Any

import duckdb
import pyarrow as pa
from plinth_c import Rig, devices, export_batch, import_column, open_rig, sized, sized_array

SEEDS = range(600 if os.environ.get("PLINTH_TEST_FULL") else 80)
FLOATS = [nan, -nan, 0.0, -0.0, inf, -inf, 1.5, -1.5, 2.0**-100]
TEXTS = ["", "a", "a\0", "ab", "é", "seven77", "eight888", "eight888\0", "x" * 30, "x" * 30 + "a", "x" * 29 + "é"]
VALUES: dict[pa.DataType, list[Any]] = {
    pa.bool_(): [False, True],
    pa.int8(): [-128, -1, 0, 127],
    pa.uint16(): [0, 1, 65535],
    pa.int32(): list(range(-20, 20)),
    pa.int64(): [-(2**63), -1, 0, 2**32, 2**33, 2**63 - 1],
    pa.uint64(): [0, 2**63, 2**64 - 1],
    pa.float32(): FLOATS,
    pa.float64(): FLOATS,
    pa.decimal128(7, 2): [Decimal(cents) / 100 for cents in (-9999999, -1, 0, 50)],
    pa.decimal128(38, 0): [Decimal(whole) for whole in (-(10**37), -(2**64), -1, 0, 2**64, 10**37)],
    pa.date32(): [date(1, 1, 1), date(1969, 12, 31), date(2030, 1, 1)],
    pa.timestamp("us"): [datetime(1900, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 1), datetime(2024, 1, 1)],
    pa.string(): TEXTS,
    pa.binary(): [text.encode() for text in TEXTS] + [b"\xff"],
}
# In the order of PlinthJoinKind.
QUERIES = [
    *(f"select l, r from lefts {kind} join rights on {{on}}" for kind in ("inner", "left", "right", "full")),
    "select l from lefts semi join rights on {on}",
    "select l from lefts anti join rights on {on}",
    "select l from lefts where l0 not in (select r0 from rights)",
    "select l, l in (select l from lefts semi join rights on {on}) from lefts",
]
NULL_AWARE = 6


def random_type(random: Random, depth: int) -> pa.DataType:
    if depth > 0 and random.random() < 0.25:
        return pa.struct([(name, random_type(random, depth - 1)) for name in "ab"])
    return random.choice(list(VALUES))


def random_table(random: Random, name: str, types: list[pa.DataType]) -> pa.RecordBatch:
    """A column that numbers the rows, and one of each type."""
    rows, nulls = random.choice([0, 1, 8, 60, 200]), random.choice([0, 0.2])

    def value(of: pa.DataType) -> Any:
        if random.random() < nulls:
            return None
        return {field.name: value(field.type) for field in of} if pa.types.is_struct(of) else random.choice(VALUES[of])

    keys = {f"{name}{place}": pa.array([value(of) for _ in range(rows)], of) for place, of in enumerate(types)}
    return pa.record_batch({name: pa.array(range(rows), pa.int64())} | keys)


def slices(random: Random, table: pa.RecordBatch) -> list[pa.RecordBatch]:
    cuts = sorted([0, len(table), *(random.randint(0, len(table)) for _ in range(random.randrange(3)))])
    return [table.slice(start, end - start) for start, end in pairwise(cuts)]


def load(rig: Rig, table: pa.RecordBatch) -> c_uint64:
    return rig.open("batch_from_struct", import_column(rig, table))


def parse(rig: Rig, text: str) -> c_uint64:
    return rig.open("expr_parse", text.encode())


def rows_of(rig: Rig, execution: c_uint64) -> Iterator[tuple[Any, ...]]:
    while (batch := rig.open("execution_next", execution)).value:
        rows = export_batch(rig, batch)
        yield from zip(
            *(rows[name].to_pylist() for name in ("l", "r", "exists") if name in rows.schema.names), strict=True
        )


def order_terms(value: str, of: pa.DataType, descending: bool, nulls_last: bool) -> list[str]:
    """DuckDB has the nulls inside structs greatest, and Spark least, so their fields are spelt out."""
    if not pa.types.is_struct(of):
        return [f"{value} {'desc' if descending else 'asc'} nulls {'last' if nulls_last else 'first'}"]
    fields = [term for field in of for term in order_terms(f"{value}.{field.name}", field.type, descending, descending)]
    return [f"{value} is null {'asc' if nulls_last else 'desc'}", *fields]


def ask_duckdb(query: str, **tables: pa.RecordBatch) -> list[tuple[Any, ...]]:
    with duckdb.connect() as database:
        # It would hand pyarrow the bounds of a join's keys, and pyarrow has no order for NaN.
        for name, table in tables.items():
            database.from_arrow(table).create(name)
        return database.sql(query).fetchall()


class RelationalTest(unittest.TestCase):
    def test_joins(self) -> None:
        for choice in devices():
            for seed in SEEDS:
                with self.subTest(choice, seed=seed), open_rig(choice) as rig:
                    self.check_join(rig, Random(seed), seed % len(QUERIES))

    def check_join(self, rig: Rig, random: Random, kind: int) -> None:
        is_usual = kind != NULL_AWARE
        types = [random_type(random, 2 * is_usual) for _ in range(random.choice([0, 1, 1, 2, 3]) if is_usual else 1)]
        null_safe = [is_usual and random.random() < 0.4 for _ in types]
        condition = random.choice(["true", "(l + r) % 3 = 0"]) if is_usual else "true"
        sides, build_left = [random_table(random, name, types) for name in "lr"], random.random() < 0.4
        terms = [
            f"l{at} is not distinct from r{at}" + ("" if safe else f" and l{at} is not null")
            for at, safe in enumerate(null_safe)
        ]
        wanted = ask_duckdb(QUERIES[kind].format(on=" and ".join([condition, *terms])), lefts=sides[0], rights=sides[1])

        keys = sized_array(
            [[c_bool(safe), parse(rig, f"l{at}"), parse(rig, f"r{at}")] for at, safe in enumerate(null_safe)]
        )
        residual = c_uint64() if condition == "true" else parse(rig, condition)
        options = sized(c_uint32(kind), c_bool(build_left), ctypes.cast(keys, c_void_p), c_size_t(len(types)), residual)
        built, probing = sides if build_left else reversed(sides)
        table = rig.open(
            "join_table_new", rig.stream, options, load(rig, built), rig.open("batch_schema", load(rig, probing))
        )
        probes = [rig.open("join_probe", rig.stream, table, load(rig, part)) for part in slices(random, probing)]
        found = [
            row
            for execution in [*probes, rig.open("join_finish", rig.stream, table)]
            for row in rows_of(rig, execution)
        ]
        self.assertEqual(sorted(found, key=repr), sorted(wanted, key=repr))

    def test_sorts(self) -> None:
        for choice in devices():
            for seed in SEEDS:
                with self.subTest(choice, seed=seed), open_rig(choice) as rig:
                    self.check_sort(rig, Random(seed))

    def check_sort(self, rig: Rig, random: Random) -> None:
        orders = [
            (random_type(random, 2), random.random() < 0.5, random.random() < 0.5) for _ in range(random.randint(1, 4))
        ]
        table = random_table(random, "n", [of for of, *_ in orders])
        terms = [term for place, order in enumerate(orders) for term in order_terms(f"n{place}", *order)]
        wanted = [
            row for (row,) in ask_duckdb(f"select n from numbered order by {', '.join(terms)}, n", numbered=table)
        ]

        keys = sized_array(
            [[c_bool(down), c_bool(last), parse(rig, f"n{at}")] for at, (_, down, last) in enumerate(orders)]
        )
        by = (keys, c_size_t(len(orders)))
        runs = [rig.open("sort", rig.stream, load(rig, part), *by) for part in slices(random, table)]
        merged = rig.open("merge", rig.stream, (c_uint64 * len(runs))(*runs), c_size_t(len(runs)), *by)
        self.assertEqual(export_batch(rig, merged)["n"].to_pylist(), wanted)
        first = rig.open("top", rig.stream, load(rig, table), *by, c_uint64(5))
        self.assertEqual(export_batch(rig, first)["n"].to_pylist(), wanted[:5])
