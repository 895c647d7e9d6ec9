package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An open Parquet file and its footer. It belongs to no device. */
public final class ParquetFile implements AutoCloseable {
  final Handle handle;
  private final String name;
  private final Schema schema;
  private final long rows;
  private final List<RowGroup> rowGroups;
  private final String writer;
  private final Map<String, String> keyValues = new LinkedHashMap<>();
  private final Map<String, byte[]> binaryValues = new LinkedHashMap<>();

  private ParquetFile(long id, String name) {
    handle = new Handle(id, ParquetFile.class);
    this.name = name;
    var in = new WireReader(Native.get().fileDescribe(handle));
    schema = new Schema(in);
    rows = in.number();
    rowGroups = in.list(RowGroup::new);
    writer = in.option(WireReader::text).orElse(null);
    for (long left = in.number(); left > 0; left--) {
      binaryValues.put(in.text(), in.option(WireReader::bytes).orElse(null));
    }
    binaryValues.forEach((key, value) -> keyValues.put(key, value == null ? null : new String(value, UTF_8)));
  }

  /**
   * Reads the footer. The file shares a source's buffer, which the caller may then close.
   *
   * @throws InputOutputException if the file cannot be read
   * @throws CorruptInputException if it is not Parquet, or its footer is damaged
   */
  public static ParquetFile open(Source source) {
    String name = source.name();
    long id = source instanceof NativeSource ? ((NativeSource) source).open() : SourceCall.open(source);
    return new ParquetFile(id, name);
  }

  /** What error messages call it. */
  public String name() {
    return name;
  }

  /** The file's fields. */
  public Schema schema() {
    return schema;
  }

  /** The leaves of its schema, depth first, which is the order of their column chunks. The file must be open. */
  public List<Leaf> leaves() {
    return new WireReader(Native.get().fileLeaves(handle)).list(Leaf::new);
  }

  /** The program that wrote the file, if it says. */
  public Optional<String> writer() {
    return Optional.ofNullable(writer);
  }

  /** The number of rows. */
  public long rows() {
    return rows;
  }

  /** The row groups, in the file's order. */
  public List<RowGroup> rowGroups() {
    return rowGroups;
  }

  /** The sizes and statistics of one of its {@link #leaves} in a row group. This does no I/O. */
  public ColumnChunk columnChunk(int rowGroup, int leaf) {
    return new ColumnChunk(new WireReader(Native.get().fileColumnChunk(handle, rowGroup, leaf)));
  }

  /** The footer's key-value metadata, in its order. A key with no value has null, and a repeated key has its last. */
  public Map<String, String> keyValues() {
    return Collections.unmodifiableMap(keyValues);
  }

  /** A key's value byte for byte, where {@link #keyValues} has U+FFFD for whatever is not UTF-8. */
  public Optional<byte[]> binaryValue(String key) {
    return Optional.ofNullable(binaryValues.get(key)).map(byte[]::clone);
  }

  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return "ParquetFile(" + name + ")";
  }
}
