package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Makes the CUDA driver fail, by way of tests/c/staged_faults.c. */
final class StagedFaults {
  private static StagedFaults loaded;

  private StagedFaults() {}

  /** The first call compiles and loads the C file. */
  static synchronized StagedFaults get() throws IOException, InterruptedException {
    if (loaded == null) {
      Path library = Files.createTempFile("staged-faults", ".so");
      var cc =
          new ProcessBuilder("cc", "-shared", "-fPIC", "tests/c/staged_faults.c", "-ldl", "-o", library.toString());
      assertEquals(0, cc.redirectError(ProcessBuilder.Redirect.INHERIT).start().waitFor());
      System.load(library.toString());
      Files.delete(library);
      loaded = new StagedFaults();
    }
    return loaded;
  }

  /** Causes a fatal fault on GPU 0, after which this JVM can use no GPU. */
  native void loseDevice();

  /** The simulator's plinth_sim_fail_allocations. */
  native long failAllocations(long first, long count);
}
