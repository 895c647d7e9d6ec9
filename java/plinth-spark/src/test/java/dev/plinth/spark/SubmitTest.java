package dev.plinth.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.codahale.metrics.Meter;
import java.io.IOException;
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
import org.apache.commons.io.IOUtils;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.shuffle.ExternalBlockHandler;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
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
  void theJarForAnotherSparkNamesTheRightOne() throws Exception {
    assertEquals(1, run(System.getProperty("plinth.test.olderJar"), Map.of(), "spark.master=local"));
    assertTrue(printed().contains("with Scala 2.13") && printed().contains("needs the jar plinth-spark\n"), printed());
  }

  @Test
  void aLostDeviceDropsNoRow() throws Exception {
    String printed = submit(
        Map.of("PLINTH_SIM_LOSE_DEVICE", "100"), "spark.master=local[2,2]", "spark.sql.files.ignoreCorruptFiles=true");
    assertTrue(printed.contains("equal: true, on Plinth: true, fell back: true"), printed);
    assertTrue(printed.contains("Plinth lost cuda:0"), printed);
    assertTrue(printed.contains("copied: true, by Plinth: false"), "with no GPU left, later plans are Spark's");
  }

  @Test
  void aSecureClusterOutlivesAnExecutorInMidShuffle() throws Exception {
    Path fuse = Files.createFile(folder.resolve("fuse"));
    String printed = submitToCluster(
        "1",
        "spark.authenticate=true",
        "spark.authenticate.secret=made-up",
        "spark.network.crypto.enabled=true",
        "spark.io.encryption.enabled=true");
    assertTrue(printed.contains("equal: true, on Plinth: true, fell back: false"), printed);
    assertFalse(Files.exists(fuse), "no executor was ended");
    assertTrue(printed.contains("Lost executor") && printed.contains("Resubmitting"), printed);
    assertTrue(executorsThatSaid("Plinth uses cuda:1") >= 3, "each uses the GPU that it was given");
  }

  @Test
  void oneExecutorLacksItsGpuAndTheOthersLoseTheirsWhileTasksAreSpeculated() throws Exception {
    String printed = submitToCluster(
        "99",
        "spark.executorEnv.PLINTH_SIM_LOSE_DEVICE=150",
        "spark.sql.adaptive.enabled=true",
        "spark.speculation=true",
        "spark.speculation.quantile=0.1",
        "spark.speculation.multiplier=0",
        "spark.speculation.minTaskRuntime=0",
        "spark.speculation.efficiency.enabled=false");
    assertTrue(printed.contains("equal: true, on Plinth: true, fell back: true"), printed);
    assertTrue(printed.contains("as speculatable"), printed);
    assertEquals(1, executorsThatSaid("Plinth has no usable GPU"));
    assertTrue(executorsThatSaid("Plinth lost") > 0, "no GPU was lost");
  }

  @Test
  void anExternalServiceKeepsTheBlocksOfAnExecutorThatEnds() throws Exception {
    Path fuse = Files.createFile(folder.resolve("fuse"));
    TransportConf conf = new TransportConf("shuffle", MapConfigProvider.EMPTY);
    ExternalBlockHandler service = new ExternalBlockHandler(conf, null);
    try (TransportContext context = new TransportContext(conf, service);
        TransportServer server = context.createServer("127.0.0.1", 0, List.of())) {
      String printed = submitToCluster(
          "1",
          "spark.shuffle.service.enabled=true",
          "spark.shuffle.service.port=" + server.getPort(),
          "spark.shuffle.readHostLocalDisk=false");
      assertTrue(printed.contains("equal: true, on Plinth: true, fell back: false"), printed);
      assertTrue(!Files.exists(fuse) && !printed.contains("FetchFailed"), printed);
      assertTrue(((Meter) service.getAllMetrics().getMetrics().get("blockTransferRateBytes")).getCount() > 0);
    }
  }

  private long executorsThatSaid(String words) throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve("work"))) {
      long count = 0;
      for (Path log : files.filter(file -> file.endsWith("stderr")).toList()) {
        count += Files.readString(log).contains(words) ? 1 : 0;
      }
      return count;
    }
  }

  /**
   * Spark's {@code local-cluster} is a standalone master and three workers, each of which starts an executor process.
   * One has the GPU of this address, and the others have GPU 1.
   */
  private String submitToCluster(String firstGpu, String... settings) throws IOException, InterruptedException {
    String script = """
        #!/bin/sh
        mkdir '%s' 2>/dev/null && gpu=%s
        echo "{\\"name\\": \\"gpu\\", \\"addresses\\": [\\"${gpu:-1}\\"]}"
        """;
    Path discovery = Files.writeString(folder.resolve("gpus.sh"), script.formatted(folder.resolve("first"), firstGpu));
    assertTrue(discovery.toFile().setExecutable(true));
    Stream<String> cluster = Stream.of(
        "spark.master=local-cluster[3,1,1024]",
        "spark.scheduler.minRegisteredResourcesRatio=1",
        "spark.cores.max=3",
        "spark.executor.extraJavaOptions=" + QUICK_JVM,
        "spark.worker.resource.gpu.amount=1",
        "spark.worker.resource.gpu.discoveryScript=" + discovery,
        "spark.executor.resource.gpu.amount=1",
        "spark.task.resource.gpu.amount=1");
    String printed = submit(Map.of(), Stream.concat(cluster, Stream.of(settings)).toArray(String[]::new));
    assertTrue(printed.contains("copied: true, by Plinth: true"), printed);
    return printed;
  }

  private String submit(Map<String, String> environment, String... settings) throws IOException, InterruptedException {
    assertEquals(0, run(System.getProperty("plinth.test.jar"), environment, settings), printed());
    return printed();
  }

  private String printed() throws IOException {
    return Files.readString(folder.resolve("output.txt"));
  }

  private int run(String plugin, Map<String, String> environment, String... settings)
      throws IOException, InterruptedException {
    Path jars = Files.createSymbolicLink(folder.resolve("jars"), Path.of(System.getProperty("plinth.test.sparkJars")));
    List<String> command = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin/java").toString()));
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(option -> option.startsWith("--add-opens"))
        .forEach(command::add);
    command.addAll(List.of(QUICK_JVM, "-cp", jars + "/*", "org.apache.spark.deploy.SparkSubmit"));
    command.addAll(List.of("--jars", plugin));
    Stream<String> usual = Stream.of(
        "spark.plugins=dev.plinth.spark.PlinthPlugin",
        "spark.ui.enabled=false",
        "spark.sql.adaptive.enabled=false",
        "spark.sql.autoBroadcastJoinThreshold=-1",
        "spark.sql.shuffle.partitions=4",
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
    return job.waitFor();
  }

  private Path jobJar() throws IOException {
    Path path = folder.resolve("job.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(path))) {
      for (Class<?> member : SubmittedJob.class.getNestMembers()) {
        String entry = member.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new JarEntry(entry));
        jar.write(IOUtils.resourceToByteArray("/" + entry));
      }
    }
    return path;
  }
}
