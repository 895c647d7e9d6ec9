package dev.plinth;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A GPU or the CPU, with its memory pools. Its streams and buffers stay usable after it is closed. */
public final class Device implements AutoCloseable {
  private final Handle handle;
  private final String choice;
  private final String name;
  private final boolean gpu;
  private final Optional<String> fallbackReason;

  private Device(long id) {
    handle = new Handle(id, Device.class);
    var in = new WireReader(Native.get().deviceDescribe(handle));
    choice = in.text();
    name = in.text();
    gpu = in.flag();
    fallbackReason = in.option(WireReader::text);
  }

  /** Every GPU and then the CPU. Where no GPU is found, one entry says why. This opens none of them. */
  public static List<DeviceInfo> list() {
    return new WireReader(Native.get().devices()).list(DeviceInfo::new);
  }

  /** Default settings, to change and then open. */
  public static Builder builder() {
    return new Builder();
  }

  /** Which device was opened: {@code cpu} or {@code cuda:N}. */
  public String choice() {
    return choice;
  }

  /** Its name for people. */
  public String name() {
    return name;
  }

  /** Whether work runs on a GPU. */
  public boolean isGpu() {
    return gpu;
  }

  /** Why {@code auto} took the CPU, if it did. */
  public Optional<String> fallbackReason() {
    return fallbackReason;
  }

  /** How much memory is in use now. */
  public MemoryUse memoryUse() {
    return new MemoryUse(new WireReader(Native.get().deviceMemoryUse(handle)));
  }

  /**
   * Keeps to about this many bytes from now on, or to the device's limit if that is less, as when other processes come
   * to share its card. What is idle and does not fit spills, and goes back to the card. Work that is running goes on.
   */
  public void setMemoryShare(long bytes) {
    Native.get().deviceSetMemoryShare(handle, bytes);
  }

  /** Makes a stream. */
  public DeviceStream newStream() {
    return new DeviceStream(Native.get().streamNew(handle));
  }

  /**
   * Uses the caller's {@code CUstream} or {@code cudaStream_t}, which may not be a default stream.
   *
   * <p>It must belong to this GPU's primary context, and outlive the result and its readers. Plinth cannot check that,
   * and a mistake can crash the JVM.
   */
  public DeviceStream wrapStream(long cudaStream) {
    return new DeviceStream(Native.get().streamWrap(handle, cudaStream));
  }

  /** Host memory of unspecified content. A GPU's is pinned, so copies to and from it do not block the caller. */
  public HostBuffer allocateHost(long length) {
    return new HostBuffer(Native.get().hostAllocate(handle, length));
  }

  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return choice + " (" + name + ")";
  }

  /** The settings of a device that is not open yet. */
  public static final class Builder {
    private String choice = "auto";
    private boolean checking;
    private Long memoryLimit;
    private Long pinnedLimit;
    private Long spillHostLimit;
    private List<Path> spillDirectories;

    private Builder() {}

    /**
     * Which device to open: {@code cpu}, {@code cuda}, {@code cuda:N} or, by default, {@code auto}. That takes the
     * first GPU that works, or else the CPU. A GPU never hands work to the CPU.
     */
    public Builder choice(String choice) {
      this.choice = Objects.requireNonNull(choice, "choice");
      return this;
    }

    /** The most bytes that the device's buffers may hold at once. The default is no limit. */
    public Builder memoryLimit(long bytes) {
      memoryLimit = bytes;
      return this;
    }

    /** The most pinned host memory that a GPU may hold: at least 64 KiB, and 4 GiB by default. */
    public Builder pinnedLimit(long bytes) {
      pinnedLimit = bytes;
      return this;
    }

    /**
     * The most host memory that may hold what has spilled from the device: 128 MiB by default. The rest goes to disk.
     */
    public Builder spillHostLimit(long bytes) {
      spillHostLimit = bytes;
      return this;
    }

    /** The directories that take what spills, in turn, in files with no names. The default is the temporary one. */
    public Builder spillDirectories(List<Path> directories) {
      spillDirectories = List.copyOf(directories);
      return this;
    }

    /**
     * For runs under compute-sanitizer: gives every GPU buffer its own allocation of exact size, so that it sees
     * overruns, and calls the driver from one thread at a time, so that it can follow. This is slow.
     */
    public Builder checking(boolean checking) {
      this.checking = checking;
      return this;
    }

    /**
     * Opens the device.
     *
     * @throws NoDeviceException if the chosen GPU does not exist or cannot be used
     */
    public Device open() {
      var options = new WireWriter().text(choice).flag(checking);
      options.option(memoryLimit, WireWriter::number).option(pinnedLimit, WireWriter::number);
      options.option(spillHostLimit, WireWriter::number);
      options.option(spillDirectories, (out, all) -> out.list(all, (to, path) -> to.bytes(NativeSource.bytesOf(path))));
      return new Device(Native.get().deviceOpen(options.finish()));
    }
  }
}
