package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Every native method; rust/plinth-ffi/src/java implements them.
 *
 * <p>They are reached only through {@link #get}, so no call can miss the reason why the library did not load. They take
 * a {@link Handle} rather than its id, so that the JVM keeps it from the cleaner during the call. A new object comes
 * back as an id, and a {@code byte[]} is in the format of {@link WireReader} unless it is a buffer's own bytes.
 */
final class Native {
  private static final Native INSTANCE = new Native();

  /** Kept rather than thrown, since a class whose initialiser throws says only NoClassDefFoundError from then on. */
  private static final Throwable LOAD_FAILURE = load();

  private Native() {}

  static Native get() {
    if (LOAD_FAILURE != null) {
      Object cause = LOAD_FAILURE instanceof IOException ? LOAD_FAILURE.getMessage() : LOAD_FAILURE;
      var error = new UnsatisfiedLinkError("Plinth's native library did not load: " + cause);
      error.initCause(LOAD_FAILURE);
      throw error;
    }
    return INSTANCE;
  }

  private static Throwable load() {
    try {
      NativeLibrary.load(() -> new WireReader(INSTANCE.version()).text());
      return null;
    } catch (Throwable failure) {
      return failure;
    }
  }

  /** Called from native code, to make what it throws. */
  private Throwable exception(int status, byte[] message) {
    return Callback.withCause(PlinthException.of(status, new String(message, UTF_8)));
  }

  private native byte[] version();
  native void close(long id);
  native long openHandles();

  native byte[] devices();
  native long deviceOpen(byte[] options);
  native byte[] deviceDescribe(Handle device);
  native byte[] deviceMemoryUse(Handle device);
  native void deviceSetMemoryShare(Handle device, long bytes);

  native long streamNew(Handle device);
  native long streamWrap(Handle device, long cudaStream);
  native long streamCudaHandle(Handle stream);
  native void streamSynchronize(Handle stream);

  native long bufferAllocate(Handle stream, long length);
  native long bufferWrap(Handle stream, long address, long length, Runnable release);
  native byte[] bufferDescribe(Handle buffer);
  native long bufferSlice(Handle buffer, long offset, long length);
  native long bufferFrom(Handle stream, byte[] bytes);
  native byte[] bufferBytes(Handle stream, Handle buffer);

  native long hostAllocate(Handle device, long length);
  native long hostWrap(long address, long length, boolean readOnly, Runnable release);
  native byte[] hostDescribe(Handle buffer);
  native long hostSlice(Handle buffer, long offset, long length);
  native void hostAwait(Handle buffer);
  native ByteBuffer hostView(Handle buffer);
  native long hostMapping(Handle buffer);
  native long hostKeepContents(Handle buffer);
  native long directAddress(ByteBuffer buffer);

  native void upload(Handle stream, Handle from, Handle to);
  native void download(Handle stream, Handle from, Handle to);
  native void copy(Handle stream, Handle from, Handle to);
  native long downloadValues(Handle stream, Handle column, Handle to);

  native byte[] typeComplete(byte[] type);

  native long columnNew(byte[] type, long length, Handle values, Handle validityOrNull);
  native long columnStrings(byte[] type, long length, Handle offsets, int width, Handle bytes, Handle validityOrNull);
  native long columnLists(long length, Handle offsets, int width, Handle elements, Handle validityOrNull);
  native long columnMaps(long length, Handle offsets, int width, Handle keys, Handle values, Handle validityOrNull);
  native long columnStructs(long length, byte[] names, byte[] columns, Handle validityOrNull);
  native long columnNested(
      byte[] type, long length, Handle offsetsOrNull, int width, byte[] children, Handle validityOrNull);
  native byte[] columnDescribe(Handle column);
  native long columnBuffer(Handle column, int role);
  native long columnChild(Handle column, int index);
  native long columnSlice(Handle column, long offset, long length);

  native long batchNew(byte[] names, byte[] columns);
  native long batchWithSchema(byte[] schema, long rows, byte[] columns);
  native long batchFromStruct(Handle records);
  native byte[] batchSchema(Handle batch);
  native long batchRows(Handle batch);
  native long batchBytes(Handle batch);
  native long batchColumn(Handle batch, int index);
  native long batchSlice(Handle batch, long firstRow, long rows);

  native byte[] exprText(byte[] expr);
  native byte[] exprType(byte[] expr, byte[] schema);
  native long evaluate(Handle stream, Handle batch, byte[] expr);

  native long gather(Handle stream, Handle column, Handle indices);
  native long gatherBatch(Handle stream, Handle batch, Handle indices);
  native long filter(Handle stream, Handle column, Handle mask);
  native long filterBatch(Handle stream, Handle batch, Handle mask);

  native long batchEmpty(Handle stream, byte[] schema);
  native long joinTableNew(Handle stream, byte[] join, Handle built, byte[] probing);
  native byte[] joinTableSchema(Handle table);
  native long joinProbe(Handle stream, Handle table, Handle batch);
  native long joinFinish(Handle stream, Handle table);

  native long top(Handle stream, Handle batch, byte[] keys, long rows);
  native long merge(Handle stream, byte[] batches, byte[] keys);

  native byte[] partition(Handle stream, Handle batch, byte[] rule, Handle boundsOrNull);
  native byte[] pack(Handle stream, byte[] batches);
  native long unpack(Handle stream, byte[] schema, Handle bytes);
  native long concat(Handle stream, byte[] columns);
  native long concatBatches(Handle stream, byte[] batches);

  native long bloomNew(Handle stream, long items, long bits, int version);
  native long bloomRead(Handle stream, byte[] request);
  native void bloomAdd(Handle stream, Handle filter, Handle items);
  native long bloomMightContain(Handle stream, Handle filter, Handle items);
  native byte[] bloomWrite(Handle stream, Handle filter);

  native long groupsNew(Handle stream, byte[] query, byte[] schema);
  native byte[] groupsSchema(Handle groups);
  native void groupsAdd(Handle groups, Handle batch);
  native long groupsResult(Handle groups);

  native long chunksNew(Handle stream, byte[] buffers);
  native long chunksOf(Handle stream, Handle buffer, byte[] ranges);
  native long chunksAllocate(Handle stream, byte[] lengths);
  native long chunksTrim(Handle stream, Handle chunks, byte[] lengths);
  native long chunksCount(Handle chunks);
  native long chunksBuffer(Handle chunks, int index);

  native long compressBound(byte[] codec, long plainSize);
  native long compress(Handle stream, byte[] codec, Handle inputs, Handle outputs);
  native long decompress(Handle stream, byte[] codec, Handle inputs, Handle outputs);
  native long plainSizes(Handle stream, byte[] codec, Handle inputs);
  native byte[] chunkJobAwait(Handle job);

  native long fileOpenPath(byte[] path);
  native long fileOpenHost(Handle buffer, byte[] name);
  native long fileOpenDevice(Handle buffer, byte[] name);
  native long fileOpenSource(byte[] name, long length, Callback read);
  native byte[] fileColumnChunk(Handle file, int rowGroup, int leaf);
  native byte[] fileDescribe(Handle file);
  native byte[] fileLeaves(Handle file);

  native byte[] scanSchema(byte[] scan);
  native long readerNew(Handle stream, byte[] scan);
  native long readerNext(Handle reader);
  native byte[] readerPosition(Handle reader);
  native byte[] readerPlannedReads(Handle reader);
  native void readerCancel(Handle reader);
  native byte[] readerMetrics(Handle reader);

  native long planPrepare(byte[] message);
  native byte[] planSchema(Handle plan);
  native long planStart(Handle plan, Handle stream, byte[] kinds, Callback inputs);
  native void deliver(long mailbox, Handle rows, Handle constantsOrNull);
  native void deliverBlock(long mailbox, Handle stashOrNull, byte[] packedOrNull, int start, int end);
  native long stashNew(Handle stream, int firstTurn);
  native byte[] stashDescribe(Handle stash);
  native byte[] stashRounds(Handle stash, byte[] partitions);
  native byte[] stashPack(Handle stash, byte[] pieces);
  native long executionNext(Handle execution);
  native long executionFailedRow(Handle execution);
  native byte[] executionMetrics(Handle execution);
  native void executionCancel(Handle execution);

  native void batchExport(Handle stream, Handle batch, byte[] options, boolean onDevice, long schema, long array);
  native void readerExport(Handle reader, byte[] options, boolean onDevice, long stream);
  native long columnImport(Handle stream, boolean onDevice, long schema, long array);

  native long writerNew(Handle stream, byte[] sinkAndSchema, byte[] options, Callback sendOrNull);
  native void writerWrite(Handle writer, Handle batch);
  native long writerCommit(Handle writer);
  native void writerCancel(Handle writer);

  native long histogramNew(Handle stream, byte[] type, byte[] bins);
  native void histogramAdd(Handle histogram, Handle stream, Handle column);
  native byte[] histogramCounts(Handle histogram, Handle stream);
  native long histogramToColumn(Handle histogram, Handle stream);
  native long histogramBins(Handle histogram);
  native byte[] histogramEdge(Handle histogram, long index);

  native boolean reductionApplies(int reduction, byte[] type);
  native byte[] reduce(Handle stream, Handle column, byte[] reductions);
  native long totalsNew(byte[] reductions);
  native void totalsAdd(Handle totals, Handle stream, Handle column);
  native byte[] totalsResults(Handle totals);
  native long reduceLists(Handle stream, Handle lists, int reduction);
  native long inclusiveScan(Handle stream, Handle column, int reduction);
  native long exclusiveScan(Handle stream, Handle column, int reduction);
}
