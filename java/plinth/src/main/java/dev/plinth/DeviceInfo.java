package dev.plinth;

import java.util.Optional;
import java.util.OptionalLong;

/** One entry of {@link Device#list}. */
public final class DeviceInfo {
  private final String choice;
  private final String name;
  private final Optional<String> uuid;
  private final OptionalLong memoryBytes;
  private final Optional<String> problem;

  DeviceInfo(WireReader in) {
    choice = in.text();
    name = in.text();
    uuid = in.option(WireReader::text);
    memoryBytes = in.optionalNumber();
    problem = in.option(WireReader::text);
  }

  /** What to give {@link Device.Builder#choice} to open it. */
  public String choice() {
    return choice;
  }

  /** Its name for people. */
  public String name() {
    return name;
  }

  /** The UUID of a GPU or of its MIG slice, as 32 hexadecimal digits. */
  public Optional<String> uuid() {
    return uuid;
  }

  /** A GPU's memory. */
  public OptionalLong memoryBytes() {
    return memoryBytes;
  }

  /** Why it cannot be used, if it cannot. */
  public Optional<String> problem() {
    return problem;
  }

  @Override
  public String toString() {
    return choice + " (" + name + ")" + problem.map(reason -> ": " + reason).orElse("");
  }
}
