package dev.plinth;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The surroundings in which a {@link ChildJvm} loads the library. */
final class Launch {
  static final Path BUILT_LIBRARY = Path.of("target/release/libplinth.so");

  private final List<String> launcher = new ArrayList<>();
  private final List<String> options = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1"));

  Launch classPath(String entries) {
    options.addAll(List.of("-cp", entries));
    return this;
  }

  Launch property(String name, Object value) {
    options.add("-D" + name + "=" + value);
    return this;
  }

  /** Mounts an empty file system that only this JVM sees. The test is skipped where the machine does not allow it. */
  Launch mount(Path directory, String mountOptions) throws IOException, InterruptedException {
    String script = "mount -t tmpfs -o " + mountOptions + " tmpfs \"$0\" && exec \"$@\"";
    launcher.addAll(List.of("env", "unshare", "--map-root-user", "--mount", "sh", "-c", script, directory.toString()));
    // With no command to run, it only mounts.
    assumeTrue(new ProcessBuilder(launcher).start().waitFor() == 0, "this machine gives no private mount namespace");
    return this;
  }

  List<String> run(Class<?> main) throws IOException, InterruptedException {
    return ChildJvm.run(launcher, options, main, List.of(), Duration.ofMinutes(3));
  }
}
