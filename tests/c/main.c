// Tests Plinth as a C program uses it. Run it from the root of the checkout.

#include <stdio.h>

#include "harness.h"

static void test_all(void) {
  test_conventions();
  test_memory();
  test_columns();
  test_expressions();
  test_reductions();
  test_gather();
  test_groups();
  test_relational();
  test_histograms();
  test_codecs();
  test_parquet();
  test_writer();
  test_sources();
}

int main(int count, char** arguments) {
  bool large = count == 3 && strcmp(arguments[2], "--large") == 0;
  bool lose_device = count == 3 && strcmp(arguments[2], "--lose-device") == 0;
  if (count != 2 && !large && !lose_device) {
    fprintf(stderr, "usage: %s cpu|cuda [--large]\n       %s cuda --lose-device\n", arguments[0], arguments[0]);
    return 2;
  }
  choice = arguments[1];
  printf("Plinth %s\n", plinth_version());
  (lose_device ? test_lost_device : test_all)();
  if (large) {
    test_large_columns();
    test_large_histograms();
  }
  printf("%d passed, 0 failed\n", passed);
}
