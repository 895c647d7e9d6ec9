package dev.plinth.examples;

import dev.plinth.Batch;
import dev.plinth.BatchReader;
import dev.plinth.Device;
import dev.plinth.DeviceStream;
import dev.plinth.ParquetFile;
import dev.plinth.Reduction;
import dev.plinth.Scan;
import dev.plinth.Source;
import dev.plinth.Split;
import java.nio.file.Path;

/** The README's example: prints the min and sum of each batch of a file's {@code price} column. */
public final class QuickStart {
  private QuickStart() {}

  public static void main(String[] args) {
    try (Device device = Device.builder().open();
        DeviceStream stream = device.newStream();
        ParquetFile file = ParquetFile.open(Source.of(Path.of(args[0])));
        BatchReader reader = stream.read(Scan.builder().add(file, Split.all()).columns("price").build())) {
      for (Batch next; (next = reader.next()) != null; ) {
        try (Batch batch = next) {
          System.out.println(stream.reduce(batch.column("price"), Reduction.min(), Reduction.sum()));
        }
      }
    }
  }
}
