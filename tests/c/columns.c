// Columns made from the caller's buffers, and their reductions.

#include "shortcuts.h"

static PlinthColumn rows_of(PlinthColumn column, uint64_t first_row, uint64_t rows) {
  PlinthColumn slice;
  OK(plinth_column_slice(column, first_row, rows, &slice));
  return keep(slice);
}

static bool prints_as(PlinthTotals totals, size_t index, const char* expected) {
  char text[32];
  size_t length;
  OK(plinth_totals_print(totals, index, text, sizeof text, &length));
  return strcmp(text, expected) == 0 && length == strlen(expected);
}

static void narrow_reductions_follow_each_other(Rig rig) {
  rig = open_rig((PlinthDeviceOptions){.checking = true});
  PlinthColumn whole = column_of(PLINTH_TYPE_KIND_INT16, 3, upload(rig, (int16_t[]){9, -4, 7}, 6));
  PlinthColumn columns[] = {whole, rows_of(whole, 1, 2)};
  for (size_t index = 0; index < COUNT(columns); ++index) {
    CHECK(reduce(rig, columns[index], PLINTH_REDUCTION_MIN).integer == -4);
    CHECK(reduce(rig, columns[index], PLINTH_REDUCTION_ANY).boolean);
  }
}

static void totals_run_over_columns(Rig rig) {
  uint32_t reductions[] = {PLINTH_REDUCTION_COUNT, PLINTH_REDUCTION_MIN, PLINTH_REDUCTION_MAX,
                           PLINTH_REDUCTION_SUM,   PLINTH_REDUCTION_ANY, PLINTH_REDUCTION_ALL};
  PlinthTotals totals;
  OK(plinth_totals_new(reductions, COUNT(reductions), &totals));
  CHECK(prints_as(keep(totals), 0, "0") && result_of(totals, 1).kind == PLINTH_SCALAR_KIND_NULL);

  PlinthDeviceBuffer values = upload(rig, (int32_t[]){5, 99, 0}, 12), validity = upload(rig, "\5", 1);
  PlinthColumn with_null;
  OK(plinth_column_new(type_of(PLINTH_TYPE_KIND_INT32), 3, values, validity, &with_null));
  OK(plinth_totals_add(totals, rig.stream, keep(with_null)));
  OK(plinth_totals_add(totals, rig.stream, column_of(PLINTH_TYPE_KIND_INT32, 1, upload(rig, (int32_t[]){-2}, 4))));
  const char* expected[] = {"3", "-2", "5", "3", "true", "false"};
  for (size_t index = 0; index < COUNT(expected); ++index) {
    CHECK(prints_as(totals, index, expected[index]));
  }
  INVALID("no result 6", plinth_totals_result(totals, 6, &(PlinthScalar){.size = sizeof(PlinthScalar)}));
}

static void scalars_are_exact(Rig rig) {
  PlinthColumn longs = column_of(PLINTH_TYPE_KIND_INT64, 2, upload(rig, (int64_t[]){INT64_MIN, -1}, 16));
  PlinthScalar min = reduce(rig, longs, PLINTH_REDUCTION_MIN), sum = reduce(rig, longs, PLINTH_REDUCTION_SUM);
  CHECK(min.kind == PLINTH_SCALAR_KIND_INTEGER && min.fits_int64 && min.integer == INT64_MIN);
  CHECK(!sum.fits_int64 && memcmp(sum.wide_integer, (int64_t[]){INT64_MAX, -1, -1, -1}, 32) == 0);

  PlinthColumn floats = column_of(PLINTH_TYPE_KIND_FLOAT32, 2, upload(rig, (float[]){1.5f, 2}, 8));
  sum = reduce(rig, floats, PLINTH_REDUCTION_SUM);
  CHECK(sum.kind == PLINTH_SCALAR_KIND_FLOAT && sum.real == 3.5);
}

static void a_reduction_must_fit_its_type(Rig rig) {
  bool applies;
  OK(plinth_reduction_applies(PLINTH_REDUCTION_SUM, type_of(PLINTH_TYPE_KIND_DATE), &applies));
  CHECK(!applies);
  PlinthTotals totals;
  OK(plinth_totals_new((uint32_t[]){PLINTH_REDUCTION_SUM}, 1, &totals));
  PlinthColumn days = column_of(PLINTH_TYPE_KIND_DATE, 1, allocate(rig, 4));
  INVALID("does not apply", plinth_totals_add(keep(totals), rig.stream, days));
}

static void a_slice_is_copied_in_one_call(Rig rig) {
  PlinthColumn slice = rows_of(column_of(PLINTH_TYPE_KIND_INT16, 4, upload(rig, (int16_t[]){1, 2, 3, 4}, 8)), 1, 2);
  PlinthColumnInfo info = {.size = sizeof info};
  OK(plinth_column_describe(slice, &info));
  CHECK(info.length == 2 && info.offset == 1 && info.offset_width == 0);

  int16_t values[] = {9, 9, 9};
  INVALID("room for 3", plinth_copy_values(rig.stream, slice, values, 3));
  OK(plinth_copy_values(rig.stream, slice, values, sizeof values));
  CHECK(values[0] == 2 && values[1] == 3 && values[2] == 9);
}

static void count_past_32_bits(Rig rig) {
  const uint64_t rows = (1ull << 32) + 5;
  PlinthDeviceBuffer ones = bytes_of_one(rig, rows);
  CHECK(reduce(rig, column_of(PLINTH_TYPE_KIND_INT8, rows, ones), PLINTH_REDUCTION_SUM).integer == 4294967301);
}

void test_columns(void) {
  RUN(narrow_reductions_follow_each_other);
  RUN(totals_run_over_columns);
  RUN(scalars_are_exact);
  RUN(a_reduction_must_fit_its_type);
  RUN(a_slice_is_copied_in_one_call);
}

void test_large_columns(void) { RUN(count_past_32_bits); }
