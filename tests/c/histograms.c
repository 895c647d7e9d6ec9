// Histograms of the caller's columns.

#include "shortcuts.h"

#define INTEGER(value) {.kind = PLINTH_SCALAR_KIND_INTEGER, .integer = (value)}

static PlinthBins bins_of(uint64_t count, const PlinthBound* bounds, size_t bound_count) {
  return (PlinthBins){.size = sizeof(PlinthBins), .count = count, .bounds = bounds, .bound_count = bound_count};
}

static PlinthHistogram histogram_of(Rig rig, PlinthTypeKind kind, PlinthBins bins) {
  PlinthHistogram histogram;
  OK(plinth_histogram_new(rig.stream, type_of(kind), &bins, &histogram));
  return keep(histogram);
}

static void counts_accumulate_in_even_bins(Rig rig) {
  int32_t values[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  PlinthColumn column = column_of(PLINTH_TYPE_KIND_INT32, COUNT(values), upload(rig, values, sizeof values)), once;
  PlinthBound ends[] = {INTEGER(0), INTEGER(10)};
  PlinthHistogram histogram = histogram_of(rig, PLINTH_TYPE_KIND_INT32, bins_of(4, ends, 2));
  OK(plinth_histogram_add(histogram, rig.stream, column));
  OK(plinth_histogram_to_column(histogram, rig.stream, &once));
  OK(plinth_histogram_add(histogram, rig.stream, column));

  uint64_t counts[4], expected[] = {6, 4, 6, 4};
  OK(plinth_histogram_counts(histogram, rig.stream, counts, 4));
  CHECK(memcmp(counts, expected, sizeof counts) == 0);
  CHECK(reduce(rig, keep(once), PLINTH_REDUCTION_SUM).integer == 10);
  INVALID("room for 3", plinth_histogram_counts(histogram, rig.stream, counts, 3));
  INVALID("`counts` is null", plinth_histogram_counts(histogram, rig.stream, NULL, 4));
}

static void an_edge_is_the_least_value_of_its_bin(Rig rig) {
  PlinthBound ends[] = {INTEGER(0), INTEGER(10)};
  PlinthHistogram histogram = histogram_of(rig, PLINTH_TYPE_KIND_INT32, bins_of(4, ends, 2));
  PlinthScalar edge = {.size = sizeof edge};
  OK(plinth_histogram_edge(histogram, 1, &edge));
  CHECK(edge.integer == 3);
  INVALID("no edge 5 of 4 bins", plinth_histogram_edge(histogram, 5, &edge));
}

static void edges_are_of_any_kind(Rig rig) {
  double values[] = {-1, 0.25, 0.3, 0x1p64};
  uint8_t two_to_the_64[32] = {[8] = 1};
  PlinthBound edges[] = {{.kind = PLINTH_SCALAR_KIND_FLOAT, .real = -1.5},
                         {.kind = PLINTH_SCALAR_KIND_DECIMAL, .integer = 25, .scale = 2},
                         {.kind = PLINTH_SCALAR_KIND_INTEGER, .wide_integer = two_to_the_64}};
  PlinthBins bins = bins_of(2, edges, 3);
  bins.includes_upper = true;
  PlinthHistogram histogram = histogram_of(rig, PLINTH_TYPE_KIND_FLOAT64, bins);
  OK(plinth_histogram_add(histogram, rig.stream, column_of(PLINTH_TYPE_KIND_FLOAT64, 4, upload(rig, values, 32))));
  uint64_t counts[2];
  OK(plinth_histogram_counts(histogram, rig.stream, counts, 2));
  CHECK(counts[0] == 1 && counts[1] == 3);
}

static PlinthStatus try_bins(Rig rig, PlinthBins bins) {
  PlinthHistogram histogram;
  return plinth_histogram_new(rig.stream, type_of(PLINTH_TYPE_KIND_INT8), &bins, &histogram);
}

static void wrong_bins_say_why(Rig rig) {
  PlinthBound bounds[] = {INTEGER(0), INTEGER(5), INTEGER(5), {.kind = PLINTH_SCALAR_KIND_BYTES}};
  INVALID("zero bins", try_bins(rig, bins_of(0, bounds, 2)));
  INVALID("unordered", try_bins(rig, bins_of(2, bounds, 3)));
  INVALID("7 bins cannot have 3 bounds", try_bins(rig, bins_of(7, bounds, 3)));
  INVALID("not a kind of bound", try_bins(rig, bins_of(3, bounds, 4)));
  INVALID("is null", try_bins(rig, bins_of(3, NULL, 2)));
}

static void one_bin_passes_32_bits(Rig rig) {
  uint64_t rows = (1ull << 32) + 5;
  PlinthDeviceBuffer ones = bytes_of_one(rig, rows);
  PlinthBound ends[] = {INTEGER(0), INTEGER(2)};
  PlinthHistogram histogram = histogram_of(rig, PLINTH_TYPE_KIND_INT8, bins_of(2, ends, 2));
  OK(plinth_histogram_add(histogram, rig.stream, column_of(PLINTH_TYPE_KIND_INT8, rows, ones)));
  uint64_t counts[2];
  OK(plinth_histogram_counts(histogram, rig.stream, counts, 2));
  CHECK(counts[0] == 0 && counts[1] == rows);
}

void test_large_histograms(void) { RUN(one_bin_passes_32_bits); }

void test_histograms(void) {
  RUN(counts_accumulate_in_even_bins);
  RUN(an_edge_is_the_least_value_of_its_bin);
  RUN(edges_are_of_any_kind);
  RUN(wrong_bins_say_why);
}
