package dev.plinth.spark.scan;

import dev.plinth.spark.base.Declined;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The releases of a table format's library whose ways of reading Plinth knows. */
final class Releases {
  private static final Pattern VERSION = Pattern.compile("(\\d{1,3})\\.(\\d{1,3})\\b.*");

  private Releases() {}

  static void check(String library, String version, String oldest, String newest) throws Declined {
    if (numberOf(version) < numberOf(oldest) || numberOf(version) > numberOf(newest)) {
      throw new Declined("Plinth knows " + library + " " + oldest + " to " + newest + ", and this is " + version);
    }
  }

  private static int numberOf(String version) {
    Matcher parts = VERSION.matcher(version);
    return parts.matches() ? 1000 * Integer.parseInt(parts.group(1)) + Integer.parseInt(parts.group(2)) : -1;
  }
}
