package dev.plinth;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The fields of a table, in order. */
public final class Schema {
  private final List<Field> fields;
  private final Map<String, Integer> positions = new HashMap<>();
  private final Map<String, Integer> counts = new HashMap<>();

  private Schema(List<Field> fields) {
    this.fields = List.copyOf(fields);
    for (int index = 0; index < this.fields.size(); index++) {
      positions.putIfAbsent(this.fields.get(index).name(), index);
      counts.merge(this.fields.get(index).name(), 1, Integer::sum);
    }
  }

  Schema(WireReader in) {
    this(in.list(Field::new));
  }

  /** A schema of these fields. */
  public static Schema of(List<Field> fields) {
    return new Schema(fields);
  }

  /** A schema of these fields. */
  public static Schema of(Field... fields) {
    return new Schema(List.of(fields));
  }

  byte[] request() {
    return write(new WireWriter()).finish();
  }

  WireWriter write(WireWriter out) {
    return out.list(fields, Field::write);
  }

  /** The top-level fields. */
  public List<Field> fields() {
    return fields;
  }

  /** The position of the first field with exactly this name, or -1. */
  public int indexOf(String name) {
    return positions.getOrDefault(Objects.requireNonNull(name, "name"), -1);
  }

  /** The position of the one field with exactly this name. */
  int find(String name) {
    int index = indexOf(name);
    if (index < 0) {
      throw PlinthException.invalid("there is no column \"" + name + "\"");
    }
    if (counts.get(name) > 1) {
      throw PlinthException.invalid("column \"" + name + "\" is ambiguous: " + counts.get(name) + " have that name");
    }
    return index;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Schema && fields.equals(((Schema) other).fields);
  }

  @Override
  public int hashCode() {
    return fields.hashCode();
  }

  @Override
  public String toString() {
    return fields.toString();
  }
}
