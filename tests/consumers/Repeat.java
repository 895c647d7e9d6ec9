import dev.plinth.Device;
import dev.plinth.ParquetFile;
import dev.plinth.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Prints which C library this JVM runs on, and then what comes of entering Plinth in several ways, twice each. */
public class Repeat {
  public static void main(String[] args) throws IOException {
    System.out.println(cLibrary());
    List<Runnable> calls = List.of(
        () -> Device.builder().open().close(),
        () -> Device.list(),
        () -> ParquetFile.open(Source.of(Path.of(args[0]))).close());
    for (int round = 0; round < 2; round++) {
      calls.forEach(call -> System.out.println(outcome(call)));
    }
  }

  private static String cLibrary() throws IOException {
    String mapping = Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.matches(".*/libc[-.][^/]*"))
        .findFirst()
        .orElseThrow();
    return mapping.substring(mapping.indexOf('/'));
  }

  private static String outcome(Runnable call) {
    try {
      call.run();
      return "works";
    } catch (RuntimeException | LinkageError failure) {
      return failure.toString();
    }
  }
}
