package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plinth in class loaders of its own, as servers and Spark's sessions have it. */
class ClassLoaderTest {
  private static final int LOADERS = 3;

  @TempDir Path directory;

  @Test
  void manyLoadAtOnceAndAreCollected() throws Exception {
    expectRedeployment(new Launch());
  }

  @Test
  void manyShareAnExplicitPath() throws Exception {
    expectRedeployment(new Launch().property("plinth.library.path", Launch.BUILT_LIBRARY));
  }

  @Test
  void anExitDuringTheCopyLeavesNoFile() throws Exception {
    List<String> lines = new Launch().property("plinth.tmpdir", directory).run(HastyExit.class);
    assertEquals(List.of("files at the exit: 1"), lines);
    assertArrayEquals(new String[0], directory.toFile().list());
  }

  private void expectRedeployment(Launch jvm) throws Exception {
    List<String> lines = jvm.property("plinth.tmpdir", directory).run(Redeployment.class);
    assertEquals(List.of("right", "right", "right", "collected", "right"), lines);
    assertArrayEquals(new String[0], directory.toFile().list());
  }

  /** Has the whole class path again, and shares only the JDK with other loaders. */
  private static class Isolated extends URLClassLoader {
    Isolated() throws IOException {
      super(new URL[0], ClassLoader.getPlatformClassLoader());
      for (String entry : ChildJvm.CLASS_PATH.split(File.pathSeparator)) {
        addURL(Path.of(entry).toUri().toURL());
      }
    }

    void runJob() throws ReflectiveOperationException {
      ((Runnable) loadClass(Job.class.getName()).getConstructor().newInstance()).run();
    }
  }

  /** Reads, reduces and writes on each device, which starts the library's threads and has it call Java. */
  public static final class Job implements Runnable {
    @Override
    public void run() {
      Rig.each().forEach(Job::runOn);
      System.out.println("right");
    }

    private static void runOn(Rig rig) {
      try (rig) {
        Batch orders = rig.firstBatch(rig.open("orders"));
        assertEquals(44_850, rig.reduce(orders.column("id"), Reduction.sum()).asLong());
        Sink sink = Sink.of(OutputStream.nullOutputStream(), "nowhere");
        ParquetWriter writer = rig.keep(rig.stream.write(sink, orders.schema(), WriteOptions.defaults()));
        writer.write(orders);
        writer.commit();
      }
    }
  }

  /** Runs several copies at once, has their loaders collected while their callers' threads live, and runs one more. */
  static final class Redeployment {
    public static void main(String[] arguments) throws Exception {
      ExecutorService threads = Executors.newFixedThreadPool(LOADERS);
      try {
        Callable<WeakReference<?>> deploy = Redeployment::deploy;
        List<WeakReference<?>> loaders = new ArrayList<>();
        for (Future<WeakReference<?>> loader : threads.invokeAll(Collections.nCopies(LOADERS, deploy))) {
          loaders.add(loader.get());
        }
        Expect.onceCollected(() -> loaders.stream().allMatch(loader -> loader.get() == null));
        Expect.collectGarbage();
        System.out.println("collected");
        threads.submit(deploy).get();
      } finally {
        threads.shutdown();
      }
    }

    private static WeakReference<?> deploy() throws Exception {
      try (Isolated loader = new Isolated()) {
        loader.runJob();
        return new WeakReference<>(loader);
      }
    }
  }

  /** A loader whose library is a stream that ends the JVM. */
  static final class HastyExit extends URLStreamHandler {
    public static void main(String[] arguments) throws Exception {
      URL library = new URL("exit", "", 0, "", new HastyExit());
      new Isolated() {
        @Override
        public URL getResource(String name) {
          return name.endsWith(".so") ? library : super.getResource(name);
        }
      }.runJob();
    }

    @Override
    protected URLConnection openConnection(URL library) {
      return new URLConnection(library) {
        @Override
        public void connect() {}

        @Override
        public InputStream getInputStream() {
          return new InputStream() {
            @Override
            public int read() {
              System.out.println("files at the exit: " + new File(System.getProperty("plinth.tmpdir")).list().length);
              System.exit(0);
              return -1;
            }
          };
        }
      };
    }
  }
}
