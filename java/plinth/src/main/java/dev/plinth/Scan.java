package dev.plinth;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/**
 * What to read: which rows of which files, and which columns. It belongs to no device, needs no closing, and may be
 * read any number of times while its files are open.
 */
public final class Scan {
  private final List<Part> parts;
  private final byte[] request;
  private final Schema schema;

  private Scan(Builder builder) {
    parts = List.copyOf(builder.parts);
    request = new WireWriter()
        .list(parts, (out, part) -> part.write(out))
        .option(builder.wanted, (out, wanted) -> wanted.write(out).number(builder.match.ordinal()))
        .option(builder.columns, (out, names) -> out.list(names, WireWriter::text))
        .option(builder.batchBytes, WireWriter::number)
        .option(builder.workingBytes, WireWriter::number)
        .list(builder.filters, (out, condition) -> condition.write(out))
        .list(builder.prunings, (out, condition) -> condition.write(out))
        .number(builder.ignoredEvidence)
        .flag(builder.checkCrcs)
        .flag(builder.isRemote)
        .finish();
    schema = new Schema(new WireReader(withRequest(Native.get()::scanSchema)));
  }

  /** An empty description, to fill and then build. */
  public static Builder builder() {
    return new Builder();
  }

  /** The schema of its batches. */
  public Schema schema() {
    return schema;
  }

  /** The request has only the files' ids, so this keeps the files from the cleaner during the call. */
  <T> T withRequest(Function<byte[], T> call) {
    try {
      return call.apply(request);
    } finally {
      Reference.reachabilityFence(parts);
    }
  }

  private static final class Part {
    private final ParquetFile file;
    private final Split split;
    private final byte[] deleted;

    Part(ParquetFile file, Split split, byte[] deletedOrNull) {
      this.file = Objects.requireNonNull(file, "file");
      this.split = Objects.requireNonNull(split, "split");
      deleted = deletedOrNull;
    }

    void write(WireWriter out) {
      split.write(out.number(file.handle.id));
      out.option(deleted, WireWriter::bytes);
    }
  }

  /** The settings of a scan that is not built yet. */
  public static final class Builder {
    private final List<Part> parts = new ArrayList<>();
    private final List<Expr> filters = new ArrayList<>();
    private final List<Expr> prunings = new ArrayList<>();
    private Schema wanted;
    private Match match;
    private List<String> columns;
    private Long batchBytes;
    private Long workingBytes;
    private int ignoredEvidence;
    private boolean checkCrcs = true;
    private boolean isRemote;

    private Builder() {}

    /** Adds part of a file. Rows come in the order of these calls, and a batch may span several files. */
    public Builder add(ParquetFile file, Split split) {
      parts.add(new Part(file, split, null));
      return this;
    }

    /** The same without the rows that a table format has deleted, counted from the file's first. */
    public Builder addWithout(ParquetFile file, Split split, BitSet deleted) {
      parts.add(new Part(file, split, deleted.toByteArray()));
      return this;
    }

    /**
     * Whether a read of its sources takes long to start, as in an object store. The reader then asks for a batch's
     * bytes all at once and in their files' order, as {@link BatchReader#plannedReads} foretells, and not as the
     * columns are needed.
     */
    public Builder remote(boolean isRemote) {
      this.isRemote = isRemote;
      return this;
    }

    /**
     * Reads every file as this schema. A field that a file lacks is null, and other types are converted where no value
     * is rounded. A field becomes nullable if it is so in some file.
     *
     * <p>Without this, every file must have the columns of the first, with the same names and types.
     */
    public Builder schema(Schema wanted, Match match) {
      this.match = Objects.requireNonNull(match, "match");
      this.wanted = Objects.requireNonNull(wanted, "wanted");
      return this;
    }

    /**
     * Reads only these columns of the schema, in this order. With none, batches have only their numbers of rows.
     *
     * <p>A path such as {@code address.city} gives the column {@code address} with only that field. It passes through
     * lists, and through maps to their values. A name that holds a dot comes before such a reading.
     */
    public Builder columns(String... paths) {
      columns = List.of(paths);
      return this;
    }

    /**
     * Gives only the rows where a boolean expression is true, and reads as little of the others as it can. A second
     * call adds its condition with {@code and}.
     *
     * <p>It may name top-level columns that are not read: those of the schema, or else of the files.
     */
    public Builder filter(Expr condition) {
      filters.add(Objects.requireNonNull(condition, "condition"));
      return this;
    }

    /**
     * Skips the row groups and pages that metadata shows to have no row where the expression is true, and gives all the
     * other rows. This is {@link #filter} for a caller that evaluates the condition itself.
     */
    public Builder prune(Expr condition) {
      prunings.add(Objects.requireNonNull(condition, "condition"));
      return this;
    }

    /** Skips no rows by this kind of evidence, for files in which it is false. Each call adds a kind. */
    public Builder ignore(Evidence evidence) {
      ignoredEvidence |= 1 << evidence.ordinal();
      return this;
    }

    /**
     * The most {@link Batch#bytes} that a batch of more than one row may have. By default the device's readers aim to
     * share half of its memory, and at 1 GiB at most on the CPU.
     */
    public Builder batchBytes(long bytes) {
      batchBytes = bytes;
      return this;
    }

    /** The most device memory that reading a batch may use, with that batch. The default is all that is free. */
    public Builder workingBytes(long bytes) {
      workingBytes = bytes;
      return this;
    }

    /**
     * Whether each page that is read must match the CRC in its header, where the writer gave one. By default it must.
     */
    public Builder checkCrcs(boolean check) {
      checkCrcs = check;
      return this;
    }

    /** Finds the columns in every file, and checks that their types can be read as wanted. */
    public Scan build() {
      return new Scan(this);
    }
  }
}
