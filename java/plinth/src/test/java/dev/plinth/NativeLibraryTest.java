package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The library loads once, so each test starts a JVM. */
class NativeLibraryTest {
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  @TempDir Path directory;

  @Test
  void theExtractedFileIsDeleted() throws Exception {
    assertEquals("loaded", outcome(CLASS_PATH, "-Djava.io.tmpdir=" + directory));
    assertArrayEquals(new String[0], directory.toFile().list());
  }

  @Test
  void anUnusableDirectoryIsNamedWithThePropertyThatReplacesIt() throws Exception {
    expectUnusable(directory.resolve("missing"));
  }

  @Test
  void soIsANoexecMount() throws Exception {
    List<String> mounts = Files.readAllLines(Path.of("/proc/mounts"));
    assumeTrue(mounts.stream().anyMatch(line -> line.matches("\\S+ /dev/shm .*noexec.*")), "/dev/shm allows exec");
    expectUnusable(Path.of("/dev/shm"));
  }

  @Test
  void aMissingPlatformJarIsNamed() throws Exception {
    Expect.contains(outcome(withoutPlatformJar()), ":linux-x86_64 is not on the class path");
  }

  @Test
  void anExplicitPathNeedsNoPlatformJar() throws Exception {
    assertEquals("loaded", outcome(withoutPlatformJar(), "-Dplinth.library.path=target/release/libplinth.so"));
  }

  @Test
  void anExplicitPathIsFinal() throws Exception {
    Expect.contains(outcome(CLASS_PATH, "-Dplinth.library.path=" + directory.resolve("absent.so")), "absent.so");
  }

  @Test
  void anotherVersionIsRefused() throws Exception {
    Files.writeString(Files.createDirectories(directory.resolve("dev/plinth")).resolve("version.txt"), "0.0.0");
    String classPath = directory + File.pathSeparator + CLASS_PATH;
    Expect.contains(outcome(classPath, "-Dplinth.library.path=target/release/libplinth.so"), "the jar is 0.0.0");
  }

  private void expectUnusable(Path temporary) throws Exception {
    String message = outcome(CLASS_PATH, "-Djava.io.tmpdir=" + temporary);
    Expect.contains(message, "If " + temporary + " is");
    Expect.contains(message, "-Dplinth.tmpdir=");
    assertEquals("loaded", outcome(CLASS_PATH, "-Djava.io.tmpdir=" + temporary, "-Dplinth.tmpdir=" + directory));
  }

  private static String withoutPlatformJar() {
    Stream<String> entries = Stream.of(CLASS_PATH.split(File.pathSeparator));
    return entries.filter(entry -> !entry.endsWith("-linux-x86_64.jar")).collect(joining(File.pathSeparator));
  }

  /** What {@link Probe} prints, which must be the same both times. A warning from -Xcheck:jni would add to it. */
  private static String outcome(String classPath, String... options) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-Xcheck:jni"));
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", classPath, Probe.class.getName()));
    Process jvm = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, jvm.waitFor(), output);
    String first = output.lines().findFirst().get();
    assertEquals(first + "\n" + first + "\n", output);
    return first;
  }

  /** Calls the library twice. */
  static final class Probe {
    public static void main(String[] arguments) {
      for (int attempt = 0; attempt < 2; attempt++) {
        try {
          HostBuffer.wrap(OffHeap.bytes(1)).close();
          System.out.println("loaded");
        } catch (UnsatisfiedLinkError error) {
          System.out.println(error.getMessage());
        }
      }
    }
  }
}
