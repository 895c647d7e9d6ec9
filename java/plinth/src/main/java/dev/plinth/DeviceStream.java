package dev.plinth;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * A device's queue of work. Queued work keeps its buffers alive, and use of a buffer on another stream waits for it, so
 * callers order nothing by hand. On the CPU each call does its work before it returns.
 */
public final class DeviceStream implements AutoCloseable {
  final Handle handle;

  DeviceStream(long id) {
    handle = new Handle(id, DeviceStream.class);
  }

  /** The {@code CUstream}, for ordering the caller's own kernels with Plinth's. The CPU has none. */
  public OptionalLong cudaHandle() {
    long cudaStream = Native.get().streamCudaHandle(handle);
    return cudaStream == 0 ? OptionalLong.empty() : OptionalLong.of(cudaStream);
  }

  /** Waits for all the work queued so far. */
  public void synchronize() {
    Native.get().streamSynchronize(handle);
  }

  /** Device memory of unspecified content, aligned for any value. */
  public DeviceBuffer allocate(long length) {
    return new DeviceBuffer(Native.get().bufferAllocate(handle, length));
  }

  /**
   * Uses device memory that the caller already has; on the CPU that is host memory. Plinth's uses of it come after the
   * work queued here so far.
   *
   * @param release runs once, on any thread, when Plinth is done with the memory or if this call fails. The memory must
   *     stay valid until then, or the JVM can crash.
   */
  public DeviceBuffer wrap(long address, long length, Runnable release) {
    return new DeviceBuffer(Native.get().bufferWrap(handle, address, length, new Release(release)));
  }

  /**
   * Copies host bytes to a device buffer of the same length. From pinned memory the copy is only queued; other memory
   * may be changed as soon as this returns.
   */
  public void copy(HostBuffer from, DeviceBuffer to) {
    Native.get().upload(handle, from.handle, to.handle);
  }

  /**
   * Copies device bytes to a host buffer of the same length. To pinned memory the copy is only queued, and {@link
   * HostBuffer#await} waits for it; other memory is filled when this returns.
   */
  public void copy(DeviceBuffer from, HostBuffer to) {
    Native.get().download(handle, from.handle, to.handle);
  }

  /** Queues a copy between two device buffers of the same length, which must not overlap. */
  public void copy(DeviceBuffer from, DeviceBuffer to) {
    Native.get().copy(handle, from.handle, to.handle);
  }

  /** A new buffer with a copy of an array. For many bytes, {@link #copy(HostBuffer, DeviceBuffer)} is faster. */
  public DeviceBuffer bufferFrom(byte[] bytes) {
    return new DeviceBuffer(Native.get().bufferFrom(handle, Objects.requireNonNull(bytes, "bytes")));
  }

  /** Waits for a buffer of less than 2 GiB, and gives a copy of its bytes. */
  public byte[] toByteArray(DeviceBuffer buffer) {
    return Native.get().bufferBytes(handle, buffer.handle);
  }

  /**
   * A column of any type, of values in the classes that {@link #toList} gives, or of any numbers for numbers. One that
   * does not fit is an invalid argument. Only floats are rounded.
   */
  public Column columnOf(DataType type, List<?> values) {
    return ColumnMaker.make(this, type, values);
  }

  /** A column of string, in which any value may be null. */
  public Column columnOf(String... values) {
    return columnOf(DataType.of(DataType.Kind.STRING), Arrays.asList(values));
  }

  /** A column of boolean, in which any value may be null. */
  public Column columnOf(Boolean... values) {
    return columnOf(DataType.of(DataType.Kind.BOOLEAN), Arrays.asList(values));
  }

  /** A column of int32, in which any value may be null. */
  public Column columnOf(Integer... values) {
    return columnOf(DataType.of(DataType.Kind.INT32), Arrays.asList(values));
  }

  /** A column of int64, in which any value may be null. */
  public Column columnOf(Long... values) {
    return columnOf(DataType.of(DataType.Kind.INT64), Arrays.asList(values));
  }

  /** A column of float64, in which any value may be null. */
  public Column columnOf(Double... values) {
    return columnOf(DataType.of(DataType.Kind.FLOAT64), Arrays.asList(values));
  }

  /** A column of int32 with no nulls. */
  public Column columnOf(int[] values) {
    return ColumnMaker.ofNumbers(this, DataType.Kind.INT32, values.length, bytes -> bytes.asIntBuffer().put(values));
  }

  /** A column of int64 with no nulls. */
  public Column columnOf(long[] values) {
    return ColumnMaker.ofNumbers(this, DataType.Kind.INT64, values.length, bytes -> bytes.asLongBuffer().put(values));
  }

  /** A column of float64 with no nulls. */
  public Column columnOf(double[] values) {
    return ColumnMaker.ofNumbers(this, DataType.Kind.FLOAT64, values.length,
        bytes -> bytes.asDoubleBuffer().put(values));
  }

  /**
   * Waits for a column, and gives its values: numbers in the narrowest class that holds their type, BigDecimal, String,
   * byte[], LocalDate, LocalTime, Instant or LocalDateTime, List, Map, and for a struct a List of its fields.
   */
  public List<Object> toList(Column column) {
    return ColumnReader.toObjects(this, column);
  }

  /** Waits for a column of int32 that has no null, and gives its values. */
  public int[] toIntArray(Column column) {
    ByteBuffer bytes = ColumnReader.toNumbers(this, column, DataType.Kind.INT32);
    int[] values = new int[(int) column.length()];
    bytes.asIntBuffer().get(values);
    return values;
  }

  /** Waits for a column of int64 that has no null, and gives its values. */
  public long[] toLongArray(Column column) {
    ByteBuffer bytes = ColumnReader.toNumbers(this, column, DataType.Kind.INT64);
    long[] values = new long[(int) column.length()];
    bytes.asLongBuffer().get(values);
    return values;
  }

  /** Waits for a column of float64 that has no null, and gives its values. */
  public double[] toDoubleArray(Column column) {
    ByteBuffer bytes = ColumnReader.toNumbers(this, column, DataType.Kind.FLOAT64);
    double[] values = new double[(int) column.length()];
    bytes.asDoubleBuffer().get(values);
    return values;
  }

  /**
   * Copies the values of a fixed-width column's own rows to the start of a host buffer, as {@link #copy(DeviceBuffer,
   * HostBuffer)} does. They are little-endian, and what a null row holds is unspecified.
   *
   * @return the number of bytes
   */
  public long copyValues(Column from, HostBuffer to) {
    return Native.get().downloadValues(handle, from.handle, to.handle);
  }

  /**
   * Puts the values of a fixed-width column's own rows in a direct buffer at its position, and moves that past them.
   * They are little-endian whatever the buffer's order, and what a null row holds is unspecified.
   */
  public void copyValues(Column from, ByteBuffer to) {
    try (HostBuffer room = HostBuffer.wrap(to)) {
      to.position(to.position() + (int) copyValues(from, room));
    }
  }

  /**
   * Waits for a batch and copies it to the host, as one Arrow struct array with a child for each column. As with every
   * Arrow struct, a wrong address can crash the JVM.
   *
   * @param schemaAddress room for a {@code struct ArrowSchema}
   * @param arrayAddress room for a {@code struct ArrowArray}
   */
  public void exportArrow(Batch batch, ExportOptions options, long schemaAddress, long arrayAddress) {
    Native.get().batchExport(handle, batch.handle, options.request, false, schemaAddress, arrayAddress);
  }

  /**
   * Shares a batch's device memory as a {@code struct ArrowDeviceArray}. Only what the options widen is copied. On a
   * GPU its {@code sync_event} completes when the batch does. The consumer must finish its work before it releases it.
   */
  public void exportArrowDevice(Batch batch, ExportOptions options, long schemaAddress, long arrayAddress) {
    Native.get().batchExport(handle, batch.handle, options.request, true, schemaAddress, arrayAddress);
  }

  /**
   * Copies a {@code struct ArrowArray} from the host to this device, and releases it. The schema stays the caller's to
   * release, and so does the array after an exception. A record batch arrives as a struct, for {@link
   * Batch#fromStruct}.
   */
  public Column importArrow(long schemaAddress, long arrayAddress) {
    return new Column(Native.get().columnImport(handle, false, schemaAddress, arrayAddress));
  }

  /**
   * Takes over a {@code struct ArrowDeviceArray} on this GPU, and releases it after Plinth's last use. Only decimals of
   * another width are copied. The rest, and an array on the CPU, are as for {@link #importArrow}.
   */
  public Column importArrowDevice(long schemaAddress, long arrayAddress) {
    return new Column(Native.get().columnImport(handle, true, schemaAddress, arrayAddress));
  }

  /** A reader at the start of a scan, whose files must still be open. After this they may be closed. */
  public BatchReader read(Scan scan) {
    return new BatchReader(scan.withRequest(request -> Native.get().readerNew(handle, request)), scan.schema());
  }

  /**
   * Starts a plan, which may then be closed. The plans that run on a device share its memory, and spill what does not
   * fit. Give each its own stream.
   *
   * @param inputs one for each that the plan's message names, from left to right and from the leaves up
   */
  public Execution execute(Plan plan, List<? extends Input> inputs) {
    return Execution.start(handle, plan, List.copyOf(inputs));
  }

  /**
   * An empty stash, which uses this stream to spill and to pack. Many may share one.
   *
   * @param firstTurn the partition at which rows that take turns start
   */
  public Stash stash(int firstTurn) {
    return new Stash(Native.get().stashNew(handle, firstTurn));
  }

  /** Starts a Parquet file with this schema. The writer closes the sink, and so does a failure here. */
  public ParquetWriter write(Sink sink, Schema schema, WriteOptions options) {
    return new ParquetWriter(handle, sink, schema, options);
  }

  /**
   * Computes some reductions of a column in one pass, and waits for them. {@link Totals} does so over many batches.
   *
   * @return a result for each reduction, in their order
   */
  public List<Scalar> reduce(Column column, Reduction... reductions) {
    byte[] reply = Native.get().reduce(handle, column.handle, Reduction.request(reductions));
    return Scalar.results(reply, List.of(reductions), column.type());
  }

  /**
   * An expression's value in each row, computed in one pass. A bare column is shared rather than copied.
   *
   * @throws InvalidArgumentException if it does not fit the batch, or overflows. To find that out this waits for the
   *     work, unless the types show that there can be no overflow.
   */
  public Column evaluate(Batch batch, Expr expr) {
    return new Column(Native.get().evaluate(handle, batch.handle, expr.request()));
  }

  /**
   * A column whose row {@code i} is the reduction of the elements of list {@code i}, or null where that list is. Its
   * type is the elements' for the least and greatest, and otherwise Spark's: a sum of integers has 64 bits.
   *
   * @throws InvalidArgumentException if a result does not fit that type
   */
  public Column reduceLists(Column lists, Reduction reduction) {
    return new Column(Native.get().reduceLists(handle, lists.handle, reduction.code));
  }

  /**
   * A column whose row {@code i} is the reduction of rows 0 to {@code i}. Nulls are left out, and the result is null
   * until there is a value. Types and overflow are as for {@link #reduceLists}.
   */
  public Column inclusiveScan(Column column, Reduction reduction) {
    return new Column(Native.get().inclusiveScan(handle, column.handle, reduction.code));
  }

  /** The same without row {@code i} itself. The first row is therefore null, or a count of 0. */
  public Column exclusiveScan(Column column, Reduction reduction) {
    return new Column(Native.get().exclusiveScan(handle, column.handle, reduction.code));
  }

  /**
   * A new column whose row i is the row of {@code column} that index i names, or null where that index is null. The
   * indices may be of any integer type, and one that is out of range is an invalid argument.
   */
  public Column gather(Column column, Column indices) {
    return new Column(Native.get().gather(handle, column.handle, indices.handle));
  }

  /** The same for every column of a batch. If the indices have a validity, every field becomes nullable. */
  public Batch gather(Batch batch, Column indices) {
    return new Batch(Native.get().gatherBatch(handle, batch.handle, indices.handle));
  }

  /** A new column of the rows at which the boolean mask is true, in order. False and null drop a row. */
  public Column filter(Column column, Column mask) {
    return new Column(Native.get().filter(handle, column.handle, mask.handle));
  }

  /** The same for every column of a batch. The mask is read once. */
  public Batch filter(Batch batch, Column mask) {
    return new Batch(Native.get().filterBatch(handle, batch.handle, mask.handle), batch.schema());
  }

  /** Checks a query against the schema of the batches to come, and starts to group them. */
  public Groups groupBy(GroupBy query, Schema schema) {
    return new Groups(Native.get().groupsNew(handle, query.request, schema.request()));
  }

  /** A batch of no rows, as for the side of a join that has none. */
  public Batch emptyBatch(Schema schema) {
    return new Batch(Native.get().batchEmpty(handle, schema.request()), schema);
  }

  /**
   * Builds one side of a join from all its rows, for batches of the other side that have the {@code probing} schema.
   */
  public JoinTable joinTable(Join join, Batch built, Schema probing) {
    return new JoinTable(Native.get().joinTableNew(handle, join.request, built.handle, probing.request()));
  }

  /**
   * The rows that a batch of the other side gives. Its pairs come in the order of its own rows, and then of the built
   * ones. An outer join's unmatched rows may follow them. The table and the batch may then be closed.
   */
  public Execution probe(JoinTable table, Batch batch) {
    return new Execution(Native.get().joinProbe(handle, table.handle, batch.handle), table.schema());
  }

  /**
   * The rows that the built side gives of its own, such as those that an outer join has not matched. Ask for them once
   * every probe has given its last batch.
   */
  public Execution finishJoin(JoinTable table) {
    return new Execution(Native.get().joinFinish(handle, table.handle), table.schema());
  }

  /** A new batch with the rows in the order of one or more keys. Rows whose keys are equal keep their order. */
  public Batch sort(Batch batch, SortKey... keys) {
    return top(batch, Long.MAX_VALUE, keys);
  }

  /** The first rows of {@link #sort}, without sorting the others. */
  public Batch top(Batch batch, long rows, SortKey... keys) {
    return new Batch(Native.get().top(handle, batch.handle, SortKey.request(keys), rows), batch.schema());
  }

  /** One sorted batch of one or more that are sorted. Among equal keys, an earlier batch's rows come first. */
  public Batch merge(List<Batch> sorted, SortKey... keys) {
    return Handle.withIds(handlesOf(sorted), ids -> new Batch(Native.get().merge(handle, ids, SortKey.request(keys))));
  }

  /**
   * Deals a batch's rows into partitions. Each keeps its rows' order, and all are slices of one new batch.
   *
   * @return a batch for each partition, for the caller to close
   */
  public List<Batch> partition(Batch batch, Partitioning partitioning) {
    byte[] ids = Native.get().partition(handle, batch.handle, partitioning.request, partitioning.bounds);
    return new WireReader(ids).list(id -> new Batch(id.number(), batch.schema()));
  }

  /** Compresses some batches, such as the partitions of one, with as many launches as one would take. */
  public Packed pack(List<Batch> batches) {
    return Handle.withIds(handlesOf(batches), ids -> new Packed(new WireReader(Native.get().pack(handle, ids))));
  }

  /**
   * One batch with the rows of all the packed ones that lie end to end in some bytes, and have this schema's types.
   *
   * @throws CorruptInputException if the bytes are damaged
   */
  public Batch unpack(Schema schema, HostBuffer bytes) {
    return new Batch(Native.get().unpack(handle, schema.request(), bytes.handle), schema);
  }

  /** A new column with the rows of one or more columns of one type, in order. It shares nothing with them. */
  public Column concat(List<Column> columns) {
    return Handle.withIds(Column.handles(columns), ids -> new Column(Native.get().concat(handle, ids)));
  }

  /** The same for each column of one or more batches. It has the first one's names. */
  public Batch concatBatches(List<Batch> batches) {
    return Handle.withIds(handlesOf(batches), ids -> new Batch(Native.get().concatBatches(handle, ids)));
  }

  private static Stream<Handle> handlesOf(List<Batch> batches) {
    return batches.stream().map(batch -> batch.handle);
  }

  /**
   * An empty filter of at least {@code bits} bits, which suits this many items, as Spark's {@code BloomFilter.create}
   * makes it. Spark writes version 1 before 4.1, and 2 from then on.
   */
  public BloomFilter bloomFilter(long items, long bits, int version) {
    return new BloomFilter(Native.get().bloomNew(handle, items, bits, version));
  }

  /** The filter that Spark's {@code BloomFilter.writeTo}, or {@link BloomFilter#toBytes}, has written. */
  public BloomFilter readBloomFilter(byte[] bytes) {
    return new BloomFilter(Native.get().bloomRead(handle, new WireWriter().bytes(bytes).finish()));
  }

  /** A chunk for each buffer. They may lie at any address. */
  public Chunks chunks(List<DeviceBuffer> buffers) {
    Stream<Handle> handles = buffers.stream().map(buffer -> buffer.handle);
    return Handle.withIds(handles, ids -> new Chunks(Native.get().chunksNew(handle, ids)));
  }

  /** A chunk for each range of a buffer's bytes. */
  public Chunks chunks(DeviceBuffer buffer, long[] offsets, long[] lengths) {
    if (offsets.length != lengths.length) {
      throw PlinthException.invalid("there are " + offsets.length + " offsets for " + lengths.length + " lengths");
    }
    WireWriter ranges = new WireWriter().number(offsets.length);
    for (int index = 0; index < offsets.length; index++) {
      ranges.number(offsets[index]).number(lengths[index]);
    }
    return new Chunks(Native.get().chunksOf(handle, buffer.handle, ranges.finish()));
  }

  /** Chunks of these sizes and of unspecified content, in one new allocation. */
  public Chunks allocateChunks(long... sizes) {
    return new Chunks(Native.get().chunksAllocate(handle, new WireWriter().numbers(sizes).finish()));
  }

  /** The start of each chunk, not copied. With a batch's outputs and its results' sizes, that is what it wrote. */
  public Chunks trim(Chunks chunks, long... sizes) {
    return new Chunks(Native.get().chunksTrim(handle, chunks.handle, new WireWriter().numbers(sizes).finish()));
  }

  /**
   * Queues the compression of each input into the output of the same index, for which {@link Codec#compressBound} gives
   * a size that is enough. The rules are those of {@link #decompress}.
   */
  public Pending<ChunkResults> compress(Codec codec, Chunks inputs, Chunks outputs) {
    return chunkJob(Native.get().compress(handle, codec.request(), inputs.handle, outputs.handle));
  }

  /**
   * Queues the decompression of each input into the output of the same index.
   *
   * <p>An output may be larger than it needs to be, and may not overlap another or an input. A chunk that fails gets a
   * status and leaves the others alone. Nothing outside the outputs is written, but their bytes past each result's size
   * are unspecified.
   */
  public Pending<ChunkResults> decompress(Codec codec, Chunks inputs, Chunks outputs) {
    return chunkJob(Native.get().decompress(handle, codec.request(), inputs.handle, outputs.handle));
  }

  /**
   * Queues a look at the plain size that each compressed chunk states. Only decompression shows that it is true.
   *
   * <p>The call is unsupported for LZ4 and Deflate, and so is a chunk with a Zstd frame that leaves its size out. GZIP
   * gives the size of the last member, which is too small where there are several.
   */
  public Pending<ChunkResults> plainSizes(Codec codec, Chunks inputs) {
    return chunkJob(Native.get().plainSizes(handle, codec.request(), inputs.handle));
  }

  private static Pending<ChunkResults> chunkJob(long id) {
    return new Pending<>(id, job -> new ChunkResults(new WireReader(Native.get().chunkJobAwait(job))));
  }

  @Override
  public void close() {
    handle.close();
  }
}
