package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Supplier;

/** Finds the native library and loads it. */
final class NativeLibrary {
  private static final String PATH_PROPERTY = "plinth.library.path";
  private static final String DIRECTORY_PROPERTY = "plinth.tmpdir";

  private NativeLibrary() {}

  /** Loads it, and then checks that what {@code loadedVersion} gives is the jar's version. */
  static void load(Supplier<String> loadedVersion) throws IOException {
    String version = jarVersion();
    String override = System.getProperty(PATH_PROPERTY);
    if (override == null) {
      loadFromJar(version);
    } else {
      System.load(Path.of(override).toAbsolutePath().toString());
    }
    if (!loadedVersion.get().equals(version)) {
      throw new IOException("it is version " + loadedVersion.get() + ", and the jar is " + version);
    }
  }

  private static String jarVersion() throws IOException {
    try (InputStream text = NativeLibrary.class.getResourceAsStream("/dev/plinth/version.txt")) {
      if (text == null) {
        throw new IOException("the jar has lost dev/plinth/version.txt");
      }
      return new String(text.readAllBytes(), UTF_8).strip();
    }
  }

  private static void loadFromJar(String version) throws IOException {
    String resource = "dev/plinth/native/" + version + "/" + platform() + "/libplinth.so";
    try (InputStream library = NativeLibrary.class.getClassLoader().getResourceAsStream(resource)) {
      if (library == null) {
        throw new IOException("dev.plinth:plinth:" + version + ":" + platform() + " is not on the class path");
      }
      Path directory = Path.of(System.getProperty(DIRECTORY_PROPERTY, System.getProperty("java.io.tmpdir")));
      try {
        loadCopy(library, directory.toAbsolutePath());
      } catch (IOException | UnsatisfiedLinkError cause) {
        String advice = "%s. If %s is missing, full, read-only or mounted noexec, name another with -D%s=DIRECTORY";
        throw new IOException(String.format(advice, cause, directory, DIRECTORY_PROPERTY), cause);
      }
    }
  }

  /** Each JVM and class loader gets a file of its own, which only this user can change. */
  private static void loadCopy(InputStream library, Path directory) throws IOException {
    Path copy = Files.createTempFile(directory, "libplinth", ".so");
    try {
      // Files.copy would replace the file, and with it those permissions.
      try (OutputStream out = Files.newOutputStream(copy)) {
        library.transferTo(out);
      }
      System.load(copy.toString());
    } finally {
      Files.deleteIfExists(copy);
    }
  }

  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(" ", "");
    return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
  }
}
