package dev.plinth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The library loads once, so each test starts a JVM. */
class NativeLibraryTest {
  @TempDir Path directory;

  @Test
  void manyJvmsShareADirectoryAndLeaveNothingThere() throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    Callable<String> load = () -> outcome(new Launch().property("java.io.tmpdir", directory));
    for (Future<String> outcome : threads.invokeAll(Collections.nCopies(4, load))) {
      assertEquals("loaded", outcome.get());
    }
    threads.shutdown();
    assertArrayEquals(new String[0], directory.toFile().list());
  }

  @Test
  void aMissingDirectoryIsNamedWithThePropertyThatReplacesIt() throws Exception {
    expectUnusable(new Launch(), directory.resolve("missing"), "NoSuchFileException");
  }

  @Test
  @DisplayName("noexec-temp-directory")
  void soIsANoexecMount() throws Exception {
    Path mounted = Files.createDirectory(directory.resolve("noexec"));
    expectUnusable(new Launch().mount(mounted, "noexec"), mounted, "failed to map segment");
  }

  @Test
  void soIsAReadOnlyMount() throws Exception {
    Path mounted = Files.createDirectory(directory.resolve("read-only"));
    expectUnusable(new Launch().mount(mounted, "ro"), mounted, "Read-only file system");
  }

  @Test
  void soIsAFullMount() throws Exception {
    Path mounted = Files.createDirectory(directory.resolve("full"));
    expectUnusable(new Launch().mount(mounted, "size=64k"), mounted, "No space left");
  }

  @Test
  void theSourcesJarMayComeFirst() throws Exception {
    Stream<String> entries = Stream.of(ChildJvm.CLASS_PATH.split(File.pathSeparator));
    String sources = entries.filter(entry -> entry.endsWith("-sources.jar")).findFirst().orElseThrow();
    assertEquals("loaded", outcome(new Launch().classPath(sources + File.pathSeparator + ChildJvm.CLASS_PATH)));
  }

  @Test
  void aMissingPlatformJarIsNamed() throws Exception {
    Expect.contains(outcome(withoutPlatformJar()), ":linux-x86_64 is not on the class path");
  }

  @Test
  void anExplicitPathNeedsNoPlatformJarAndNoDirectory() throws Exception {
    Launch jvm = withoutPlatformJar().property("java.io.tmpdir", directory.resolve("missing"));
    assertEquals("loaded", outcome(jvm.property("plinth.library.path", Launch.BUILT_LIBRARY)));
  }

  @Test
  void anExplicitPathIsFinal() throws Exception {
    String message = outcome(new Launch().property("plinth.library.path", directory.resolve("absent.so")));
    Expect.contains(message, "absent.so. -Dplinth.library.path names that file");
  }

  @Test
  void anotherVersionIsRefused() throws Exception {
    Launch jvm = withVersion("0.0.0").property("plinth.library.path", Launch.BUILT_LIBRARY);
    Expect.contains(outcome(jvm), "the jar is 0.0.0");
  }

  /** A library that asks for a glibc of the future meets this system as the real one meets an old system. */
  @Test
  @DisplayName("old-glibc")
  void anOldGlibcIsNamed() throws Exception {
    String library = Files.readString(Launch.BUILT_LIBRARY, ISO_8859_1).replace("GLIBC_2.14\0", "GLIBC_9.14\0");
    Path folder = Files.createDirectories(directory.resolve("dev/plinth/native/future/linux-x86_64"));
    Files.writeString(folder.resolve("libplinth.so"), library, ISO_8859_1);

    String message = outcome(withVersion("future"));
    Expect.contains(message, "`GLIBC_9.14' not found");
    Expect.contains(message, "needs glibc 2.28");
    assertFalse(message.contains("noexec"), message);
  }

  private void expectUnusable(Launch jvm, Path temporary, String cause) throws Exception {
    String message = outcome(jvm.property("java.io.tmpdir", temporary));
    Expect.contains(message, cause);
    Expect.contains(message, "If " + temporary + " is");
    Expect.contains(message, "-Dplinth.tmpdir=");
    assertEquals("loaded", outcome(jvm.property("plinth.tmpdir", directory)));
  }

  private static Launch withoutPlatformJar() {
    Stream<String> entries = Stream.of(ChildJvm.CLASS_PATH.split(File.pathSeparator));
    Stream<String> others = entries.filter(entry -> !entry.endsWith("-linux-x86_64.jar"));
    return new Launch().classPath(others.collect(joining(File.pathSeparator)));
  }

  private Launch withVersion(String version) throws Exception {
    Files.writeString(Files.createDirectories(directory.resolve("dev/plinth")).resolve("version.txt"), version);
    return new Launch().classPath(directory + File.pathSeparator + ChildJvm.CLASS_PATH);
  }

  /**
   * How the calls of {@link Probe} end, which must be the same for all. A warning from -Xcheck:jni would add a line.
   */
  private static String outcome(Launch jvm) throws Exception {
    List<String> lines = jvm.run(Probe.class);
    assertEquals(Collections.nCopies(Probe.CALLS.size(), lines.get(0)), lines);
    return lines.get(0);
  }

  /** Enters the library by several classes, and by one of them twice. */
  static final class Probe {
    static final List<Runnable> CALLS = List.of(
        () -> Device.builder().choice("cpu").open().close(),
        () -> Device.builder().choice("cpu").open().close(),
        () -> ParquetFile.open(Source.of(Fixtures.path("orders"))).close(),
        () -> HostBuffer.wrap(OffHeap.bytes(1)).close(),
        () -> Expr.lit(1),
        () -> Codec.zstd().compressBound(1));

    public static void main(String[] arguments) {
      // A task that was killed must not spoil the one load for the tasks after it.
      Thread.currentThread().interrupt();
      for (Runnable call : CALLS) {
        try {
          call.run();
          System.out.println("loaded");
        } catch (UnsatisfiedLinkError error) {
          System.out.println(error.getMessage());
        }
      }
    }
  }
}
