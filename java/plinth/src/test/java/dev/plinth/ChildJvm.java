package dev.plinth;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a class of these tests in a JVM of its own, under -Xcheck:jni. */
final class ChildJvm {
  static final String CLASS_PATH = System.getProperty("java.class.path");

  private ChildJvm() {}

  /** The lines that it printed, warnings included. It must exit in time, and with 0. */
  static List<String> run(List<String> options, Class<?> main, List<String> arguments, Duration patience)
      throws IOException, InterruptedException {
    return run(List.of(), options, main, arguments, patience);
  }

  /** The same, by way of a program that takes the JVM's command as its last arguments. */
  static List<String> run(
      List<String> launcher, List<String> options, Class<?> main, List<String> arguments, Duration patience)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(launcher);
    command.addAll(List.of(System.getProperty("java.home") + "/bin/java", "-Xcheck:jni", "-cp", CLASS_PATH));
    command.addAll(options);
    command.add(main.getName());
    command.addAll(arguments);
    Path log = Files.createTempFile("plinth-child", ".txt");
    Process jvm = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      boolean ended = jvm.waitFor(patience.toSeconds(), TimeUnit.SECONDS);
      String output = Files.readString(log);
      assertTrue(ended, () -> "the JVM did not exit:\n" + output);
      assertEquals(0, jvm.exitValue(), output);
      // The launcher names the options that it takes from the environment.
      return List.of(output.lines().filter(line -> !line.contains("Picked up ")).toArray(String[]::new));
    } finally {
      jvm.destroyForcibly();
      Files.delete(log);
    }
  }
}
