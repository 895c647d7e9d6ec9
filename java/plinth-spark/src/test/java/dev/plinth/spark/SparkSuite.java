package dev.plinth.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The files in the jar of Spark's own tests, which a full run fetches. */
final class SparkSuite {
  private static final Path ROOT = open();

  private SparkSuite() {}

  private static Path open() {
    try {
      return FileSystems.newFileSystem(Path.of(System.getProperty("plinth.test.sparkSuite"))).getPath("/");
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** The names of the SQL files under a folder, in order. */
  static Stream<String> scripts(String folder) throws IOException {
    Path top = ROOT.resolve(folder);
    return Files.walk(top).map(file -> top.relativize(file).toString()).filter(name -> name.endsWith(".sql")).sorted();
  }

  static String text(String name) {
    try {
      return Files.readString(ROOT.resolve(name));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
