// Files that the caller reads, and cancelling and measuring their readers.

#define _POSIX_C_SOURCE 200809L

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "shortcuts.h"

typedef struct {
  int descriptor;
  pthread_t thread;
  uint64_t bytes_given;
  int releases;
  const char* failure;
  PlinthReader to_cancel;
} Store;

static void* cancel(void* reader) {
  OK(plinth_reader_cancel(*(PlinthReader*)reader));
  return NULL;
}

static const char* read_ranges(void* context, const PlinthRangeRequest* requests, size_t count) {
  Store* store = context;
  CHECK(pthread_equal(pthread_self(), store->thread));
  if (store->to_cancel != 0) {
    pthread_t other;
    CHECK(pthread_create(&other, NULL, cancel, &store->to_cancel) == 0 && pthread_join(other, NULL) == 0);
  }
  if (store->failure != NULL) return store->failure;
  for (const PlinthRangeRequest* request = requests; request < requests + count; request++) {
    CHECK(pread(store->descriptor, request->data, request->length, request->offset) == (ssize_t)request->length);
    store->bytes_given += request->length;
  }
  return NULL;
}

static void release(void* context) {
  Store* store = context;
  CHECK(close(store->descriptor) == 0);
  store->releases++;
}

static PlinthStatus open_orders(Store* store, PlinthFile* file) {
  store->descriptor = open("tests/data/orders.parquet", O_RDONLY);
  store->thread = pthread_self();
  return plinth_file_open_source("orders", lseek(store->descriptor, 0, SEEK_END), read_ranges, release, store, file);
}

// The reader alone keeps the source.
static PlinthReader read_orders(Rig rig, Store* store) {
  PlinthFile file;
  PlinthScan scan;
  PlinthReader reader;
  OK(open_orders(store, &file));
  OK(plinth_scan_new(NULL, &scan));
  OK(plinth_scan_add(scan, file, NULL));
  OK(plinth_reader_new(rig.stream, scan, &reader));
  OK(plinth_close(scan));
  OK(plinth_close(file));
  return reader;
}

static void expect_orders(Rig rig, PlinthReader reader) {
  PlinthBatch batch;
  PlinthColumn ids;
  OK(plinth_reader_next(reader, &batch));
  uint64_t bytes;
  OK(plinth_batch_bytes(batch, &bytes));
  CHECK(bytes > 300 * sizeof(int64_t));
  OK(plinth_batch_column(keep(batch), 0, &ids));
  CHECK(reduce(rig, keep(ids), PLINTH_REDUCTION_SUM).integer == 44850);
}

static void a_source_is_read_counted_and_released(Rig rig) {
  Store store = {0};
  PlinthReader reader = read_orders(rig, &store);
  store.bytes_given = 0;
  expect_orders(rig, reader);

  PlinthReadMetrics metrics = {.size = sizeof metrics};
  OK(plinth_reader_metrics(reader, &metrics));
  CHECK(metrics.rows == 300 && metrics.bytes_read == store.bytes_given && store.releases == 0);
  OK(plinth_close(reader));
  CHECK(store.releases == 1);
}

static void a_source_fails_and_recovers(Rig rig) {
  Store down = {.failure = "the store is down"};
  PlinthFile file;
  FAILS(PLINTH_STATUS_IO, "orders: the store is down", open_orders(&down, &file));
  CHECK(down.releases == 1);

  Store store = {0};
  PlinthReader reader = read_orders(rig, &store);
  PlinthBatch batch;
  store.failure = "try later";
  FAILS(PLINTH_STATUS_IO, "try later", plinth_reader_next(reader, &batch));
  store.failure = NULL;
  expect_orders(rig, reader);
  OK(plinth_close(reader));
}

static void another_thread_cancels_a_read(Rig rig) {
  Store store = {0};
  store.to_cancel = read_orders(rig, &store);
  PlinthBatch batch;
  FAILS(PLINTH_STATUS_CANCELLED, "cancelled", plinth_reader_next(store.to_cancel, &batch));
  FAILS(PLINTH_STATUS_CANCELLED, "cancelled", plinth_reader_next(store.to_cancel, &batch));
  OK(plinth_close(store.to_cancel));
}

void test_sources(void) {
  RUN(a_source_is_read_counted_and_released);
  RUN(a_source_fails_and_recovers);
  RUN(another_thread_cancels_a_read);
}
