package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Submits {@link SubmittedJob} as a user would, with the plugin given only by {@code --jars}. */
@EnabledIfEnvironmentVariable(named = Differential.SIMULATOR, matches = ".+")
@EnabledIfEnvironmentVariable(named = Differential.FULL, matches = ".+")
class SubmitTest {
  private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1";

  @TempDir
  Path folder;

  @Test
  void aLostDeviceDropsNoRow() throws Exception {
    String printed = submit(
        Map.of("PLINTH_SIM_LOSE_DEVICE", "100"), "spark.master=local[2,2]", "spark.sql.files.ignoreCorruptFiles=true");
    assertTrue(printed.contains("equal: true, on Plinth: true, fell back: true"), printed);
    assertTrue(printed.contains("Plinth lost cuda:0"), printed);
  }

  /** Spark's {@code local-cluster} is a standalone master and two workers, each of which starts an executor process. */
  @Test
  void aClusterOutlivesAnExecutor() throws Exception {
    Path fuse = Files.createFile(folder.resolve("fuse"));
    Path discovery = Files.writeString(
        folder.resolve("gpus.sh"), "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"1\"]}'\n");
    assertTrue(discovery.toFile().setExecutable(true));
    String printed = submit(
        Map.of(),
        "spark.master=local-cluster[2,1,1024]",
        "spark.scheduler.minRegisteredResourcesRatio=1",
        "spark.cores.max=2",
        "spark.executor.extraJavaOptions=" + QUICK_JVM,
        "spark.worker.resource.gpu.amount=1",
        "spark.worker.resource.gpu.discoveryScript=" + discovery,
        "spark.executor.resource.gpu.amount=1",
        "spark.task.resource.gpu.amount=1");
    assertTrue(printed.contains("equal: true, on Plinth: true, fell back: false"), printed);
    assertFalse(Files.exists(fuse), "no executor was ended");
    assertTrue(printed.contains("Lost executor"), printed);
    int onTheirGpu = 0;
    try (Stream<Path> files = Files.walk(folder.resolve("work"))) {
      for (Path log : files.filter(file -> file.endsWith("stderr")).toList()) {
        onTheirGpu += Files.readString(log).contains("Plinth uses cuda:1") ? 1 : 0;
      }
    }
    assertTrue(onTheirGpu >= 2, onTheirGpu + " executors used the GPU that they were given");
  }

  private String submit(Map<String, String> environment, String... settings) throws IOException, InterruptedException {
    Path jars = Files.createSymbolicLink(folder.resolve("jars"), Path.of(System.getProperty("plinth.test.sparkJars")));
    List<String> command = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin/java").toString()));
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.startsWith("--add-opens"))
        .forEach(command::add);
    command.addAll(List.of(QUICK_JVM, "-cp", jars + "/*", "org.apache.spark.deploy.SparkSubmit"));
    command.addAll(List.of("--jars", System.getProperty("plinth.test.jar")));
    Stream<String> usual = Stream.of(
        "spark.plugins=dev.plinth.spark.PlinthPlugin",
        "spark.ui.enabled=false",
        "spark.sql.adaptive.enabled=false",
        "spark.sql.shuffle.partitions=2",
        "spark.sql.files.minPartitionNum=8");
    Stream.concat(usual, Stream.of(settings)).forEach(setting -> command.addAll(List.of("--conf", setting)));
    command.addAll(List.of("--class", SubmittedJob.class.getName(), jobJar().toString(), folder.toString()));

    Path output = folder.resolve("output.txt");
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().putAll(Map.of("SPARK_HOME", folder.toString(), "SPARK_SCALA_VERSION", "2.13"));
    builder.environment().putAll(environment);
    Process job = builder.redirectErrorStream(true).redirectOutput(output.toFile()).start();
    if (!job.waitFor(10, TimeUnit.MINUTES)) {
      job.descendants().forEach(ProcessHandle::destroyForcibly);
      job.destroyForcibly();
    }
    assertEquals(0, job.waitFor(), Files.readString(output));
    return Files.readString(output);
  }

  private Path jobJar() throws IOException {
    String entry = SubmittedJob.class.getName().replace('.', '/') + ".class";
    Path path = folder.resolve("job.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(path));
        InputStream code = SubmitTest.class.getResourceAsStream("/" + entry)) {
      jar.putNextEntry(new JarEntry(entry));
      code.transferTo(jar);
    }
    return path;
  }
}
