package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.plinth.DataType.Kind;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

class WantedSchemaTest {
  private static Field field(String name, Kind kind) {
    return Field.of(name, DataType.of(kind), true);
  }

  private static Scan.Builder scan(Rig rig, String fixture) {
    return Scan.builder().add(rig.open(fixture), Split.all());
  }

  @Test
  void anyTypeCanBeMade() {
    Field value = field("value", Kind.INT8);
    DataType map = DataType.map(field("key", Kind.STRING), value.withId(-7));
    assertEquals("list<map<key: string, value: int8>>", DataType.list(Field.of("element", map, true)).toString());
    List<Field> pair = map.children().get(0).type().children();
    assertEquals("key: string not null", pair.get(0).toString());
    assertEquals(List.of(OptionalInt.empty(), OptionalInt.of(-7)), List.of(pair.get(0).id(), pair.get(1).id()));
    assertNotEquals(value, pair.get(1));
    Expect.invalid("nested more than", () -> {
      for (Field deep = value; ; ) {
        deep = Field.of("element", DataType.list(deep), true);
      }
    });
  }

  @OnEachDevice
  void aFileSaysHowItIsStored(Rig rig) {
    ParquetFile file = rig.open("nested");
    assertEquals("place.at: timestamp(us, UTC) as INT64", file.leaves().get(2).toString());
    assertTrue(file.writer().orElseThrow().startsWith("parquet-cpp"));
  }

  @OnEachDevice
  void columnsAreMatchedWidenedOrNull(Rig rig) {
    Schema wanted = Schema.of(Field.of("PRICE", DataType.decimal(30, 4), true), field("tax", Kind.STRING).withId(3));
    Batch batch = rig.keep(rig.read(scan(rig, "orders").schema(wanted, Match.NAME_IGNORING_CASE)).next());
    assertEquals(wanted, batch.schema());
    assertEquals("3712.5000", rig.reduce(batch.column("PRICE"), Reduction.sum()).toString());
    assertEquals(0, rig.reduce(batch.column("tax"), Reduction.count()).asLong());
    Expect.invalid("the file has none", () -> scan(rig, "orders").schema(wanted, Match.FIELD_ID).build());
  }

  @OnEachDevice
  void aValueThatDoesNotFitIsNamed(Rig rig) {
    BatchReader reader = rig.read(scan(rig, "orders").schema(Schema.of(field("id", Kind.INT8)), Match.NAME));
    Expect.invalid("column \"id\", row group 1: a value does not fit int8", reader::next);
  }

  @OnEachDevice
  void aPathChoosesAField(Rig rig) {
    BatchReader reader = rig.read(scan(rig, "nested").columns("place.x").workingBytes(1 << 20));
    assertEquals("[place: struct<x: int32>]", reader.schema().toString());
    assertEquals(3, rig.keep(reader.next()).rows());
  }

  @OnEachDevice
  void crcsAreCheckedUnlessTheScanSaysOtherwise(Rig rig) {
    assertThrows(CorruptInputException.class, rig.read(scan(rig, "wrong_crc"))::next);
    Batch batch = rig.keep(rig.read(scan(rig, "wrong_crc").checkCrcs(false)).next());
    assertEquals(0x1110, rig.reduce(batch.column("x"), Reduction.sum()).asLong());
  }

  @OnEachDevice
  void ignoredEvidenceSkipsNothing(Rig rig) {
    Scan.Builder scan = scan(rig, "orders").prune(Expr.parse("id < 4")).ignore(Evidence.DICTIONARIES);
    assertEquals(100, rig.keep(rig.read(scan).next()).rows());
    assertEquals(300, rig.keep(rig.read(scan.ignore(Evidence.STATISTICS)).next()).rows());
  }

  @OnEachDevice
  void aScanOfNoColumnsCountsTheRowsThatAreLeft(Rig rig) {
    Expr few = Expr.parse("id < 4");
    assertEquals(300, rig.keep(rig.read(scan(rig, "orders").columns()).next()).rows());
    assertEquals(100, rig.keep(rig.read(scan(rig, "orders").columns().prune(few)).next()).rows());
    assertEquals(4, rig.keep(rig.read(scan(rig, "orders").columns().filter(few)).next()).rows());
  }
}
