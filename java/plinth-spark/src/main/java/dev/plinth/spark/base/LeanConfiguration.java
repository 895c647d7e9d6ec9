package dev.plinth.spark.base;

import java.io.DataOutput;
import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableUtils;

/**
 * Hadoop's settings, written without where each came from. Hadoop would compress that on its own for each of a
 * thousand settings, which takes longer than a GPU takes over a small table.
 */
public final class LeanConfiguration extends Configuration {
  public LeanConfiguration(Configuration settings) {
    super(settings);
  }

  @Override
  public void write(DataOutput out) throws IOException {
    Map<Object, Object> settings = getProps();
    WritableUtils.writeVInt(out, settings.size());
    for (Map.Entry<Object, Object> each : settings.entrySet()) {
      Text.writeString(out, (String) each.getKey());
      Text.writeString(out, (String) each.getValue());
      WritableUtils.writeCompressedStringArray(out, null);
    }
  }
}
