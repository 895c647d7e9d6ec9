// The rules at the top of plinth.h.

#include <pthread.h>

#include "shortcuts.h"

static void a_closed_handle_stays_closed(Rig rig) {
  PlinthDeviceBuffer closed;
  OK(plinth_device_buffer_allocate(rig.stream, 64, &closed));
  OK(plinth_close(closed));
  PlinthDeviceBuffer successor = allocate(rig, 64);
  INVALID("not open", plinth_close(closed));
  INVALID("device buffer is not open", plinth_copy_on_device(rig.stream, closed, successor));
  CHECK(state_of(rig).live_bytes == 64);
  OK(plinth_close(0));
}

static void a_handle_has_a_kind(Rig rig) {
  INVALID("a device was given where a stream is needed", plinth_stream_synchronize(rig.device));
  INVALID("an expression was given", plinth_stream_synchronize(parsed("1")));
  INVALID("stream is not open", plinth_stream_synchronize(1));
  INVALID("stream is not open", plinth_stream_synchronize(0));
}

static void null_pointers_are_errors(Rig rig) {
  PlinthHandle untouched = 7;
  INVALID("`buffer` is null", plinth_device_buffer_allocate(rig.stream, 64, NULL));
  INVALID("`state` is null", plinth_device_describe(rig.device, NULL));
  INVALID("`info` is null", plinth_type_new(NULL, &untouched));
  INVALID("`path` is null", plinth_file_open_path(NULL, &untouched));
  INVALID("`reductions` is null", plinth_totals_new(NULL, 1, &untouched));
  CHECK(untouched == 7);
}

static void null_options_are_the_defaults(Rig rig) {
  PlinthDeviceState automatic = state_of(open_rig((PlinthDeviceOptions){.choice = "auto"}));
  OK(plinth_device_open(NULL, &rig.device));
  keep(rig.device);
  CHECK(strcmp(state_of(rig).choice, automatic.choice) == 0);
}

static void enums_are_checked(Rig rig) {
  PlinthHandle made;
  PlinthTypeInfo time = {.size = sizeof time, .kind = PLINTH_TYPE_KIND_TIME, .unit = 3};
  PlinthTypeInfo unknown = {.size = sizeof unknown, .kind = 99};
  PlinthColumn column = column_of(PLINTH_TYPE_KIND_INT8, 1, allocate(rig, 1));
  INVALID("99 is not a reduction", plinth_totals_new((uint32_t[]){99}, 1, &made));
  INVALID("3 is not a time unit", plinth_type_new(&time, &made));
  INVALID("99 is not a kind of type", plinth_type_new(&unknown, &made));
  INVALID("3 is not a buffer role", plinth_column_buffer(column, 3, &made));
}

static void an_older_struct_is_used_only_up_to_its_size(Rig rig) {
  PlinthDeviceOptions options = {.size = offsetof(PlinthDeviceOptions, pinned_limit), .choice = choice};
  options.pinned_limit = 1;  // too small, if it were read
  PlinthDevice device;
  OK(plinth_device_open(&options, &device));
  keep(device);

  PlinthDeviceState state = {.size = offsetof(PlinthDeviceState, peak_bytes), .live_bytes = 7, .peak_bytes = 7};
  OK(plinth_device_describe(rig.device, &state));
  CHECK(state.live_bytes == 0 && state.peak_bytes == 7);

  options.size = 0;
  INVALID("`options->size` is 0", plinth_device_open(&options, &device));
}

static void a_newer_struct_works_unless_it_sets_a_new_field(Rig rig) {
  struct {
    PlinthTypeInfo known;
    uint64_t added;
  } newer = {{.size = sizeof newer}, 1};
  PlinthType type;
  FAILS(PLINTH_STATUS_UNSUPPORTED, "later version", plinth_type_new(&newer.known, &type));
  OK(plinth_type_describe(type_of(PLINTH_TYPE_KIND_INT8), &newer.known));
  CHECK(newer.known.size == sizeof newer && newer.added == 0);
  OK(plinth_type_new(&newer.known, &type));
  PlinthColumn column;
  OK(plinth_column_new(keep(type), 1, allocate(rig, 1), 0, &column));
  keep(column);
}

static void* fail_elsewhere(void* unused) {
  CHECK(*plinth_last_error() == '\0');
  INVALID("handle is not open", plinth_close(1));
  return unused;
}

static void each_thread_has_its_own_last_error(Rig rig) {
  INVALID("a device was given", plinth_stream_synchronize(rig.device));
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(strcmp(plinth_last_error(), "invalid argument: a device was given where a stream is needed") == 0);
}

typedef struct {
  Rig rig;
  PlinthColumn column;
} Shared;

static void* sum_elsewhere(void* argument) {
  Shared* shared = argument;
  CHECK(reduce(shared->rig, shared->column, PLINTH_REDUCTION_SUM).integer == 6);
  return NULL;
}

static void* close_elsewhere(void* argument) {
  OK(plinth_close(((Shared*)argument)->column));
  return NULL;
}

static void any_thread_may_use_and_close_a_column(Rig rig) {
  size_t devices;
  OK(plinth_device_list_count(&devices));
  bool has_two_gpus = state_of(rig).is_gpu && devices > 2;
  Shared shared = {.rig = has_two_gpus ? open_rig((PlinthDeviceOptions){.choice = "cuda:1"}) : rig};
  PlinthDeviceBuffer values = upload(shared.rig, (int32_t[]){1, 2, 3}, 12);
  OK(plinth_column_new(type_of(PLINTH_TYPE_KIND_INT32), 3, values, 0, &shared.column));

  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, sum_elsewhere, &shared) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(pthread_create(&thread, NULL, close_elsewhere, &shared) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(state_of(shared.rig).live_bytes == 12);
}

void test_conventions(void) {
  RUN(a_closed_handle_stays_closed);
  RUN(a_handle_has_a_kind);
  RUN(null_pointers_are_errors);
  RUN(null_options_are_the_defaults);
  RUN(enums_are_checked);
  RUN(an_older_struct_is_used_only_up_to_its_size);
  RUN(a_newer_struct_works_unless_it_sets_a_new_field);
  RUN(each_thread_has_its_own_last_error);
  RUN(any_thread_may_use_and_close_a_column);
}
