package dev.plinth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * Finds the native library and loads it.
 *
 * <p>A JVM gives a library's file to one class loader only, so each gets a copy, and copies share nothing. The library
 * is linked never to be unloaded, since its idle threads outlive a class loader that is collected.
 */
final class NativeLibrary {
  private static final String PATH_PROPERTY = "plinth.library.path";
  private static final String DIRECTORY_PROPERTY = "plinth.tmpdir";

  /** {@link InputStream#transferTo} moves 8 KiB at a time, which takes three times as long. */
  private static final int PIECE_BYTES = 256 << 10;

  private NativeLibrary() {}

  /** Loads it, and then checks that what {@code loadedVersion} gives is the jar's version. */
  static void load(Supplier<String> loadedVersion) throws IOException {
    String version = jarVersion();
    String override = System.getProperty(PATH_PROPERTY);
    if (override == null) {
      loadCopy(inPlatformJar(version));
    } else {
      loadFile(Path.of(override).toAbsolutePath());
    }
    if (!loadedVersion.get().equals(version)) {
      throw new IOException("it is version " + loadedVersion.get() + ", and the jar is " + version);
    }
  }

  private static String jarVersion() throws IOException {
    URL resource = NativeLibrary.class.getResource("/dev/plinth/version.txt");
    if (resource == null) {
      throw new IOException("the jar has lost dev/plinth/version.txt");
    }
    try (InputStream text = open(resource)) {
      return new String(text.readAllBytes(), UTF_8).strip();
    }
  }

  private static URL inPlatformJar(String version) throws IOException {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).replace(" ", "");
    String platform = system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
    String name = "dev/plinth/native/" + version + "/" + platform + "/libplinth.so";
    URL resource = NativeLibrary.class.getClassLoader().getResource(name);
    if (resource == null) {
      throw new IOException("dev.plinth:plinth:" + version + ":" + platform + " is not on the class path");
    }
    return resource;
  }

  /** Only a second class loader needs a temporary directory for this. */
  private static void loadFile(Path library) throws IOException {
    try {
      System.load(library.toString());
    } catch (UnsatisfiedLinkError refusal) {
      if (!String.valueOf(refusal.getMessage()).contains("in another classloader")) {
        throw explained(refusal, "-D" + PATH_PROPERTY + " names that file");
      }
      loadCopy(library.toUri().toURL());
    }
  }

  private static void loadCopy(URL library) throws IOException {
    Path directory = Path.of(System.getProperty(DIRECTORY_PROPERTY, System.getProperty("java.io.tmpdir")));
    try (InputStream bytes = open(library)) {
      try {
        loadCopy(bytes, directory.toAbsolutePath());
      } catch (IOException | UnsatisfiedLinkError cause) {
        String advice = "If %s is missing, full, read-only or mounted noexec, name another with -D%s=DIRECTORY";
        throw explained(cause, String.format(advice, directory, DIRECTORY_PROPERTY));
      }
    }
  }

  /** The file has a name of its own, and only this user can change it. */
  private static void loadCopy(InputStream library, Path directory) throws IOException {
    Path copy = Files.createTempFile(directory, "libplinth", ".so");
    try {
      // A JVM that exits meanwhile does not wait for this thread.
      copy.toFile().deleteOnExit();
      // Files.copy would replace the file, and with it those permissions.
      try (OutputStream out = Files.newOutputStream(copy, StandardOpenOption.WRITE)) {
        byte[] piece = new byte[PIECE_BYTES];
        for (int length; (length = library.read(piece)) >= 0; ) {
          out.write(piece, 0, length);
        }
      }
      System.load(copy.toString());
    } finally {
      Files.deleteIfExists(copy);
    }
  }

  /** A cached jar is shared among class loaders, and closing any of them would end the stream. */
  private static InputStream open(URL resource) throws IOException {
    URLConnection connection = resource.openConnection();
    connection.setUseCaches(false);
    return connection.getInputStream();
  }

  private static IOException explained(Throwable cause, String advice) {
    boolean isSystemTooOld = cause.toString().contains("GLIBC_");
    return new IOException(cause + ". " + (isSystemTooOld ? "Plinth needs glibc 2.28 or later" : advice), cause);
  }
}
