package dev.plinth;

import java.util.List;
import java.util.Optional;

/** Gives a scan's rows as batches in device memory. {@link DeviceStream#read} makes one. */
public final class BatchReader implements AutoCloseable {
  private final Handle handle;
  private final Schema schema;

  BatchReader(long id, Schema schema) {
    handle = new Handle(id, BatchReader.class);
    this.schema = schema;
  }

  /** The schema of its batches. */
  public Schema schema() {
    return schema;
  }

  /**
   * Reads the next batch. After an exception the reader is where it was, so the call may be tried again.
   *
   * @return a batch for the caller to close, or null after the last
   */
  public Batch next() {
    long id = Native.get().readerNext(handle);
    return id == Handle.NONE ? null : new Batch(id, schema);
  }

  /**
   * Makes a {@link #next} that is in progress on another thread end soon, and it and all later ones throw {@link
   * CancelledException}. A source's own call is not interrupted.
   */
  public void cancel() {
    Native.get().readerCancel(handle);
  }

  /** Where another reader would have to go on from. There is none at the end. */
  public Optional<Position> position() {
    return new WireReader(Native.get().readerPosition(handle)).option(Position::new);
  }

  /**
   * The bytes that it expects to ask its sources for from here on, in that order. A source that is slow to answer can
   * fetch them ahead. This reads the metadata by which rows are skipped.
   */
  public List<PlannedRead> plannedReads() {
    return new WireReader(Native.get().readerPlannedReads(handle)).list(PlannedRead::new);
  }

  /** Counts its work up to the end of the last {@link #next}. It does not wait for one in progress. */
  public ReadMetrics metrics() {
    return new ReadMetrics(new WireReader(Native.get().readerMetrics(handle)));
  }

  /**
   * Gives host copies of the remaining batches by the Arrow C Stream interface. The stream shares this reader, which
   * may then be closed. One schema holds throughout: without wide offsets, a batch that needs them is cut into several.
   *
   * @param streamAddress room for a {@code struct ArrowArrayStream}. A wrong address can crash the JVM.
   */
  public void exportArrow(ExportOptions options, long streamAddress) {
    Native.get().readerExport(handle, options.request, false, streamAddress);
  }

  /** The same, as a {@code struct ArrowDeviceArrayStream} of the arrays of {@link DeviceStream#exportArrowDevice}. */
  public void exportArrowDevice(ExportOptions options, long streamAddress) {
    Native.get().readerExport(handle, options.request, true, streamAddress);
  }

  @Override
  public void close() {
    handle.close();
  }

  /** Some bytes of one of a scan's files. */
  public static final class PlannedRead {
    private final int part;
    private final long start;
    private final long end;

    private PlannedRead(WireReader in) {
      part = in.smallNumber();
      start = in.number();
      end = in.number();
    }

    /** Which call of {@link Scan.Builder#add} they are for, counted from 0. */
    public int part() {
      return part;
    }

    /** The first one's place in the file. */
    public long start() {
      return start;
    }

    /** The place after the last. */
    public long end() {
      return end;
    }
  }

  /** The first row that a reader has neither given nor ruled out. */
  public static final class Position {
    private final int part;
    private final long row;

    private Position(WireReader in) {
      part = in.smallNumber();
      row = in.number();
    }

    /** Which call of {@link Scan.Builder#add} it is from, counted from 0. */
    public int part() {
      return part;
    }

    /** Its number in its file. */
    public long row() {
      return row;
    }
  }
}
