package dev.plinth;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Values of one type on a device, in Arrow's layout.
 *
 * <p>A slice shares all the buffers and children of its column. It starts {@link #offset} rows into the validity, the
 * offsets and fixed-width values, and into a struct's children.
 */
public final class Column implements AutoCloseable {
  /** In the order of PlinthBufferRole in plinth.h. */
  private enum Role {
    VALIDITY,
    OFFSETS,
    VALUES
  }

  final Handle handle;
  private final DataType type;
  private final long length;
  private final long offset;
  private final int offsetWidth;

  Column(long id) {
    this(new Handle(id, Column.class));
  }

  Column(Handle handle) {
    this.handle = handle;
    var in = new WireReader(Native.get().columnDescribe(handle));
    type = new DataType(in);
    length = in.number();
    offset = in.number();
    offsetWidth = in.smallNumber();
  }

  /**
   * A column of booleans or fixed-width values with no nulls. It shares the buffer, which the caller may then close.
   * Numbers must be aligned to their width, or to 8 bytes if they are wider.
   */
  public static Column of(DataType type, long length, DeviceBuffer values) {
    return of(type, length, values, null);
  }

  /** As {@link #of(DataType, long, DeviceBuffer)}, with a bit for each row that is 0 for null, or {@code null}. */
  public static Column of(DataType type, long length, DeviceBuffer values, DeviceBuffer validity) {
    if (type.kind() == DataType.Kind.NULL) {
      return nulls(length);
    }
    return new Column(Native.get().columnNew(type.request(), length, values.handle, handleOrNull(validity)));
  }

  /**
   * A string or binary column that shares the buffers. Row i is {@code bytes} from offset i up to offset i + 1.
   *
   * @param offsets {@code length + 1} little-endian integers, aligned to their width and already written. This waits
   *     to check them: one that is negative, less than the one before it or past the bytes is an invalid argument.
   * @param offsetWidth the bytes of each offset: 4 or 8
   * @param validity a bit for each row that is 0 for null, or {@code null} where no row is null
   */
  public static Column strings(
      DataType type, long length, DeviceBuffer offsets, int offsetWidth, DeviceBuffer bytes, DeviceBuffer validity) {
    return new Column(Native.get()
        .columnStrings(type.request(), length, offsets.handle, offsetWidth, bytes.handle, handleOrNull(validity)));
  }

  /** A column of lists that shares its elements. The other arguments are as for {@link #strings}. */
  public static Column lists(
      long length, DeviceBuffer offsets, int offsetWidth, Column elements, DeviceBuffer validity) {
    return new Column(
        Native.get().columnLists(length, offsets.handle, offsetWidth, elements.handle, handleOrNull(validity)));
  }

  /** A column of maps: {@link #lists} of keys, which have no validity, and of as many values. */
  public static Column maps(
      long length, DeviceBuffer offsets, int offsetWidth, Column keys, Column values, DeviceBuffer validity) {
    return new Column(Native.get()
        .columnMaps(length, offsets.handle, offsetWidth, keys.handle, values.handle, handleOrNull(validity)));
  }

  /** A column of structs that shares a column of {@code length} rows for each name. The validity may be null. */
  public static Column structs(long length, List<String> names, List<Column> columns, DeviceBuffer validity) {
    byte[] fields = new WireWriter().list(names, WireWriter::text).finish();
    Handle nulls = handleOrNull(validity);
    return Handle.withIds(handles(columns), ids -> new Column(Native.get().columnStructs(length, fields, ids, nulls)));
  }

  /**
   * Lists or maps of exactly this type, with its fields' names, ids and nullability. The other arguments are as for
   * {@link #strings}.
   *
   * @param child the elements, or the entries of maps as structs
   */
  public static Column lists(
      DataType type, long length, DeviceBuffer offsets, int offsetWidth, Column child, DeviceBuffer validity) {
    return nested(type, length, offsets.handle, offsetWidth, List.of(child), validity);
  }

  /** Structs of exactly this type, with a column of at least {@code length} rows for each field. */
  public static Column structs(DataType type, long length, List<Column> columns, DeviceBuffer validity) {
    return nested(type, length, null, 0, columns, validity);
  }

  /** A column of the type that holds only nulls, which has no buffers and so suits any device. */
  public static Column nulls(long length) {
    return nested(DataType.of(DataType.Kind.NULL), length, null, 0, List.of(), null);
  }

  private static Column nested(
      DataType type, long length, Handle offsets, int width, List<Column> children, DeviceBuffer validity) {
    Handle nulls = handleOrNull(validity);
    return Handle.withIds(handles(children),
        ids -> new Column(Native.get().columnNested(type.request(), length, offsets, width, ids, nulls)));
  }

  static Stream<Handle> handles(List<Column> columns) {
    return columns.stream().map(column -> column.handle);
  }

  private static Handle handleOrNull(DeviceBuffer buffer) {
    return buffer == null ? null : buffer.handle;
  }

  /** The type of its values. */
  public DataType type() {
    return type;
  }

  /** The number of rows. */
  public long length() {
    return length;
  }

  /** How many rows into its buffers the column starts. */
  public long offset() {
    return offset;
  }

  /** A bit a row, lowest first, and 0 for null. There may be none where no row is null. It is borrowed. */
  public Optional<DeviceBuffer> validity() {
    return buffer(Role.VALIDITY);
  }

  /** For strings, lists and maps: row i spans offsets i to i + 1 of the values or of the child. It is borrowed. */
  public Optional<DeviceBuffer> offsets() {
    return buffer(Role.OFFSETS);
  }

  /** The bytes of each of the {@link #offsets}: 4, or 8 where the total needs them, or 0 where there are none. */
  public int offsetWidth() {
    return offsetWidth;
  }

  /** Fixed-width values, the bits of booleans, or the bytes of all strings. It is borrowed. */
  public Optional<DeviceBuffer> values() {
    return buffer(Role.VALUES);
  }

  /** The column for one of the type's {@link DataType#children}. It is borrowed. */
  public Column child(int index) {
    return new Column(handle.lend(index, () -> Native.get().columnChild(handle, index)));
  }

  /** Some of the rows, not copied. The caller owns the result, which may outlive this. */
  public Column slice(long firstRow, long rows) {
    return new Column(Native.get().columnSlice(handle, firstRow, rows));
  }

  /** Another owner of the same rows. */
  public Column retain() {
    return slice(0, length);
  }

  private Optional<DeviceBuffer> buffer(Role role) {
    Handle borrowed = handle.lend(role, () -> Native.get().columnBuffer(handle, role.ordinal()));
    return Optional.ofNullable(borrowed).map(DeviceBuffer::new);
  }

  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return "Column(" + length + " of " + type + ")";
  }
}
