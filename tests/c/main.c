// Tests Plinth as a C program uses it. Run it from the root of the checkout.

#include <stdio.h>

#include "harness.h"

int main(int count, char** arguments) {
  bool large = count == 3 && strcmp(arguments[2], "--large") == 0;
  if (count != 2 && !large) {
    fprintf(stderr, "usage: %s cpu|cuda [--large]\n", arguments[0]);
    return 2;
  }
  choice = arguments[1];
  printf("Plinth %s\n", plinth_version());
  test_conventions();
  test_memory();
  test_columns();
  test_expressions();
  test_reductions();
  test_gather();
  test_groups();
  test_histograms();
  test_codecs();
  test_parquet();
  test_writer();
  test_sources();
  if (large) {
    test_large_columns();
    test_large_histograms();
  }
  printf("%d passed, 0 failed\n", passed);
}
