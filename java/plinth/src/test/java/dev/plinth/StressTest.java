package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link Stress} for PLINTH_TEST_STRESS_SECONDS, and prints its figures. */
class StressTest {
  private static final String SECONDS = System.getenv().getOrDefault("PLINTH_TEST_STRESS_SECONDS", "1");

  /** The heap is resident from the start and the compiler is the small one, so growth is native memory's. */
  private static final List<String> STEADY_JVM =
      List.of("-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");

  @TempDir Path directory;

  @Test
  void onTheCpu() throws Exception {
    stress("cpu");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "PLINTH_TEST_CUDA", matches = "1")
  void onAGpu() throws Exception {
    stress("cuda");
  }

  private void stress(String choice) throws Exception {
    Duration patience = Duration.ofSeconds(Long.parseLong(SECONDS)).plus(Stress.PATIENCE.multipliedBy(2));
    List<String> lines =
        ChildJvm.run(STEADY_JVM, Stress.class, List.of(choice, SECONDS, directory.toString()), patience);
    lines.forEach(System.out::println);
    // Anything else is a warning, from -Xcheck:jni or of a leak.
    lines.forEach(line -> assertTrue(line.startsWith(Stress.PREFIX), line));
  }
}
