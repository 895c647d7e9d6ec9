"""Writes the Parquet files that the C and Java tests read: `./dev exec python tests/data/write_fixtures.py`."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

CITIES = ["Oslo", "Zürich", None, "Accra"]


def orders() -> pa.Table:
    """300 rows whose values follow from their number, so that a test can work out any result."""
    rows = range(300)
    columns = {
        pa.field("id", pa.int64(), nullable=False): list(rows),
        pa.field("price", pa.decimal128(9, 2)): [Decimal(row - 100) / 4 for row in rows],
        pa.field("quantity", pa.int16()): [row % 10 or None for row in rows],
        pa.field("weight", pa.float64()): [row / 2 for row in rows],
        pa.field("city", pa.string()): [CITIES[row % 4] for row in rows],
        pa.field("paid", pa.bool_()): [row % 3 == 0 for row in rows],
        pa.field("day", pa.date32()): [date(2024, 1, 1) + timedelta(days=row) for row in rows],
    }
    return pa.table(list(columns.values()), schema=pa.schema(list(columns)))


def nested() -> pa.Table:
    place = pa.struct([pa.field("x", pa.int32(), nullable=False), pa.field("at", pa.timestamp("us", "UTC"))])
    return pa.table(
        {
            "scores": pa.array([[1, 2], None, [3]], pa.list_(pa.int32())),
            "place": pa.array([{"x": x, "at": datetime(2024, 1, x, tzinfo=UTC)} for x in (7, 8, 9)], place),
            "tags": pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int8())),
        }
    )


def odd_names() -> pa.Table:
    """Text that C strings and JNI's own strings get wrong."""
    return pa.table({"größe": [1], "😀": [2], "a\0b": [3], "a": ["\0😀"]})


def lineitem() -> pa.Table:
    """The columns that TPC-H Q1, Q3 and Q6 read, with rows on each side of each of their bounds."""
    rows = [
        ("R", "F", "1994-01-01", "23", "100.00", "0.05", "0.08"),
        ("R", "F", "1994-12-31", "1", "10.01", "0.07", "0.01"),
        ("R", "F", "1993-12-31", "2", "20.00", "0.06", "0.00"),
        ("A", "F", "1995-01-01", "3", "30.00", "0.06", "0.00"),
        ("A", "F", "1994-06-01", "24", "40.00", "0.06", "0.05"),
        ("N", "F", "1994-06-01", "4", "50.00", "0.04", "0.00"),
        ("N", "F", "1994-06-01", "5", "60.00", "0.08", "0.00"),
        ("N", "O", "1998-09-02", "6", "70.00", "0.10", "0.02"),
        ("N", "O", "1998-09-03", "7", "80.00", "0.00", "0.00"),
    ]
    names = ["l_returnflag", "l_linestatus", "l_shipdate", "l_quantity", "l_extendedprice", "l_discount", "l_tax"]
    types = [pa.string(), pa.string(), pa.date32(), *[pa.decimal128(15, 2)] * 4]
    columns = zip(zip(*rows, strict=True), types, strict=True)
    table = pa.table([pa.array(texts).cast(to) for texts, to in columns], names=names)
    return table.append_column("l_orderkey", [[1, 1, 2, 2, 3, 3, 4, 1, 2]])


def tpch_orders() -> pa.Table:
    """What Q3 reads of them. It gives the first two."""
    days = pa.array(["1995-03-14", "1992-01-01", "1995-03-15", "1993-01-01"]).cast(pa.date32())
    keys = {"o_orderkey": [1, 2, 3, 4], "o_custkey": [7, 9, 7, 8]}
    return pa.table(keys | {"o_orderdate": days, "o_shippriority": pa.array([0, 1, 0, 0], pa.int32())})


def write(name: str, table: pa.Table, key_values: dict[str, str]) -> None:
    with pq.ParquetWriter(Path(__file__).with_name(name), table.schema, store_schema=False) as writer:
        writer.write_table(table, row_group_size=100)
        writer.add_key_value_metadata(key_values)


def write_with_wrong_crc(name: str) -> None:
    """One value, which was 0x1111 when its page's CRC was computed, and is 0x1110 now."""
    path = Path(__file__).with_name(name)
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False, "store_schema": False}
    pq.write_table(pa.table({"x": [0x1111]}), path, write_page_checksum=True, **plain)
    path.write_bytes(path.read_bytes().replace(b"\x11\x11", b"\x10\x11"))


if __name__ == "__main__":
    write("orders.parquet", orders(), {"origin": "plinth"})
    write("no_rows.parquet", orders().slice(0, 0), {})
    write("nested.parquet", nested(), {})
    write("odd_names.parquet", odd_names(), {"k\0😀": "v\0é"})
    write("lineitem.parquet", lineitem(), {})
    write("tpch_orders.parquet", tpch_orders(), {})
    write("customer.parquet", pa.table({"c_custkey": [7, 8, 9], "c_mktsegment": ["BUILDING", "", "BUILDING"]}), {})
    write_with_wrong_crc("wrong_crc.parquet")
