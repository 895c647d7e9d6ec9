package dev.plinth.spark;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;

/**
 * Enough of S3 to read objects by name, on loopback. Every bucket has the same ones. Each reply is late, and a fault
 * may spoil it.
 */
final class LoopbackStore implements AutoCloseable {
  private static final long DELAY_MILLIS = 30;
  private static final Pattern RANGE = Pattern.compile("bytes=(\\d+)-(\\d+)");

  enum Fault {
    NONE,
    /** It asks the client to slow down. */
    THROTTLED,
    /** The connection ends in mid-body. */
    CUT,
    /** It is a whole reply, of fewer bytes than were asked for. */
    SHORT
  }

  final AtomicInteger requests = new AtomicInteger();
  /** A client may keep the bytes of an object until this changes. */
  final AtomicInteger version = new AtomicInteger();
  /** What happens to a read of an object, given its first byte. */
  volatile LongFunction<Fault> faults = offset -> Fault.NONE;

  private final Path folder;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  LoopbackStore(Path folder) throws IOException {
    this.folder = folder;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    server.start();
  }

  String endpoint() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      requests.incrementAndGet();
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(DELAY_MILLIS));
      Path file = Path.of(folder + exchange.getRequestURI().getPath().replaceFirst("/[^/]*", ""));
      if (Files.isDirectory(file)) {
        byte[] none =
            "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>".getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, none.length);
        exchange.getResponseBody().write(none);
        return;
      } else if (!Files.exists(file)) {
        exchange.sendResponseHeaders(HttpURLConnection.HTTP_NOT_FOUND, -1);
        return;
      }
      exchange.getResponseHeaders().add("ETag", "\"" + version + "-1\"");
      exchange.getResponseHeaders().add("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT");
      if (exchange.getRequestMethod().equals("HEAD")) {
        exchange.getResponseHeaders().add("Content-Length", String.valueOf(Files.size(file)));
        exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, -1);
      } else {
        sendRange(exchange, file);
      }
    }
  }

  private void sendRange(HttpExchange exchange, Path file) throws IOException {
    MatchResult range =
        RANGE.matcher(exchange.getRequestHeaders().getFirst("Range")).results().findFirst().orElseThrow();
    long start = Long.parseLong(range.group(1));
    long length = Math.min(Long.parseLong(range.group(2)) + 1, Files.size(file)) - start;
    Fault fault = faults.apply(start);
    if (fault == Fault.THROTTLED) {
      exchange.sendResponseHeaders(HttpURLConnection.HTTP_UNAVAILABLE, -1);
      return;
    }
    long sent = fault == Fault.NONE ? length : (length + 1) / 2;
    long promised = fault == Fault.SHORT ? sent : length;
    exchange.getResponseHeaders()
        .add("Content-Range", "bytes " + start + "-" + (start + promised - 1) + "/" + Files.size(file));
    exchange.sendResponseHeaders(HttpURLConnection.HTTP_PARTIAL, promised);
    try (InputStream in = Files.newInputStream(file)) {
      IOUtils.copyLarge(in, exchange.getResponseBody(), start, sent, new byte[1 << 16]);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
