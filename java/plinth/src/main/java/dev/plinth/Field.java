package dev.plinth;

import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;

/** A named place for values of one type: a table's column, or a child of a nested type. */
public final class Field {
  private final String name;
  private final DataType type;
  private final boolean nullable;
  private final Integer id;
  private final Annotation annotation;

  private Field(String name, DataType type, boolean nullable, Integer id, Annotation annotation) {
    this.name = Objects.requireNonNull(name, "name");
    this.type = Objects.requireNonNull(type, "type");
    this.nullable = nullable;
    this.id = id;
    this.annotation = annotation;
  }

  Field(WireReader in) {
    this(
        in.text(),
        new DataType(in),
        in.flag(),
        in.option(WireReader::smallNumber).orElse(null),
        Annotation.read(in).orElse(null));
  }

  /** A field with no id and no annotation. */
  public static Field of(String name, DataType type, boolean nullable) {
    return new Field(name, type, nullable, null, null);
  }

  /** The same field with this id. */
  public Field withId(int id) {
    return new Field(name, type, nullable, id, annotation);
  }

  /** The same field with this annotation, or for null with none. The writer refuses one that does not suit the type. */
  public Field withAnnotation(Annotation annotation) {
    return new Field(name, type, nullable, id, annotation);
  }

  Field notNull() {
    return new Field(name, type, false, id, annotation);
  }

  static void write(WireWriter out, Field field) {
    field.type.write(out.text(field.name)).flag(field.nullable).option(field.id, (to, id) -> to.number(id));
    Annotation.write(out, field.annotation);
  }

  /** The field's name. */
  public String name() {
    return name;
  }

  /** The type of its values. */
  public DataType type() {
    return type;
  }

  /** Whether its values may be null. */
  public boolean isNullable() {
    return nullable;
  }

  /** The number by which a table format knows the field, whatever it is called. Parquet files store it. */
  public OptionalInt id() {
    return id == null ? OptionalInt.empty() : OptionalInt.of(id);
  }

  /** What a Parquet file says of it beyond its type. */
  public Optional<Annotation> annotation() {
    return Optional.ofNullable(annotation);
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof Field)) {
      return false;
    }
    Field that = (Field) other;
    return name.equals(that.name)
        && type.equals(that.type)
        && nullable == that.nullable
        && Objects.equals(id, that.id)
        && Objects.equals(annotation, that.annotation);
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, type, nullable, id, annotation);
  }

  @Override
  public String toString() {
    return name + ": " + type + (nullable ? "" : " not null");
  }
}
