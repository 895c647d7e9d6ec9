// Life after a fatal fault. It lasts until the process ends, so no other test can follow.

#include "shortcuts.h"
#include "staged_faults.h"

#define LOST(call) FAILS(PLINTH_STATUS_DEVICE_LOST, "device lost: ", call)

static void devices_and_buffers_say_so(Rig rig, PlinthDeviceBuffer buffer, PlinthHostBuffer host) {
  PlinthHandle unmade;
  LOST(plinth_device_open(&(PlinthDeviceOptions){.size = sizeof(PlinthDeviceOptions), .choice = choice}, &unmade));
  LOST(plinth_stream_new(rig.device, &unmade));
  LOST(plinth_host_buffer_allocate(rig.device, 8, &unmade));
  LOST(plinth_device_buffer_allocate(rig.stream, 0, &unmade));
  LOST(plinth_copy_to_device(rig.stream, host, buffer));
  LOST(plinth_copy_to_host(rig.stream, buffer, host));
  LOST(plinth_chunks_new(rig.stream, &buffer, 1, &unmade));
}

static void columns_say_so(Rig rig, PlinthBatch batch) {
  PlinthHandle unmade;
  PlinthColumn ids = column_at(batch, 0);
  PlinthTotals count;
  OK(plinth_totals_new((uint32_t[]){PLINTH_REDUCTION_COUNT}, 1, &count));
  LOST(plinth_totals_add(keep(count), rig.stream, ids));
  LOST(plinth_inclusive_scan(rig.stream, ids, PLINTH_REDUCTION_SUM, &unmade));
  LOST(plinth_evaluate(rig.stream, batch, parsed("id"), &unmade));
  LOST(plinth_gather_batch(rig.stream, batch, ids, &unmade));
}

// The harness then closes every handle, and checks that no bytes are left.
static void every_call_says_that_the_device_is_lost(Rig rig) {
  PlinthReader reader = read_whole(rig, open_file("tests/data/orders.parquet"));
  PlinthBatch batch = next_batch(reader), unread;
  PlinthDeviceBuffer buffer = allocate(rig, 8);
  PlinthHostBuffer host;
  OK(plinth_host_buffer_allocate(rig.device, 8, &host));
  PlinthWriter writer;
  OK(plinth_writer_new_path(rig.stream, "/dev/null", schema_of(batch), NULL, &writer));
  OK(plinth_writer_write(keep(writer), batch));

  lose_device();
  LOST(plinth_stream_synchronize(rig.stream));
  devices_and_buffers_say_so(rig, buffer, keep(host));
  columns_say_so(rig, batch);
  uint64_t size;
  LOST(plinth_reader_next(reader, &unread));
  LOST(plinth_writer_commit(writer, &size));
  LOST(plinth_writer_write(writer, batch));
}

void test_lost_device(void) { RUN(every_call_says_that_the_device_is_lost); }
