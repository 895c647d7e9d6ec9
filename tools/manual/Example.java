import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Device;
import dev.plinth.DeviceStream;
import dev.plinth.ParquetFile;
import dev.plinth.Scan;
import dev.plinth.Source;
import dev.plinth.Split;
import java.nio.file.Path;

/** What the manual's Java examples take as given. Each of them becomes the {@link #run} of a subclass. */
abstract class Example {
  Device device;
  DeviceStream stream;
  ParquetFile file;
  Batch batch;

  abstract void run(String[] args) throws Exception;

  /** Takes the name of a subclass, and the sample file. */
  public static void main(String[] arguments) throws Exception {
    var example = (Example) Class.forName(arguments[0]).getDeclaredConstructor().newInstance();
    try (Device device = Device.builder().open()) {
      if (System.getenv("PLINTH_TEST_CUDA") != null && !device.isGpu()) {
        throw new AssertionError(device.fallbackReason().orElseThrow());
      }
      example.runOn(device, arguments[1]);
      if (device.memoryUse().liveBytes() != 0) {
        throw new AssertionError("the example leaves something open");
      }
    }
  }

  private void runOn(Device device, String sample) throws Exception {
    try (DeviceStream stream = device.newStream();
        ParquetFile file = ParquetFile.open(Source.of(Path.of(sample)));
        BatchReader reader = stream.read(Scan.builder().add(file, Split.all()).build());
        Batch batch = reader.next()) {
      this.device = device;
      this.stream = stream;
      this.file = file;
      this.batch = batch;
      run(new String[] {sample});
    }
  }
}
