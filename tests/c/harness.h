// What every C test uses: checks, and a rig with a device and a stream.

#pragma once

#include <plinth.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TEXT(literal) ((PlinthBytes){literal, sizeof literal - 1})

// A failed check ends the process with its line and Plinth's last error.
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == PLINTH_STATUS_OK)
#define FAILS(status, in_message, call) CHECK((call) == (status) && strstr(plinth_last_error(), in_message) != NULL)
#define INVALID(in_message, call) FAILS(PLINTH_STATUS_INVALID_ARGUMENT, in_message, call)

#define RUN(test) run(#test, test)

typedef struct {
  PlinthDevice device;
  PlinthStream stream;
} Rig;

// The device under test: "cpu" or "cuda".
extern const char* choice;

// How many tests have run to their end.
extern int passed;

void check(bool holds, const char* condition, const char* file, int line);

// Runs a test with a new rig. Then it closes what was kept, and checks that no rig has bytes left.
void run(const char* name, void (*test)(Rig));

// Closes a handle when the test is over.
PlinthHandle keep(PlinthHandle handle);

// Another rig for this test. With no choice in the options, it is on the device under test.
Rig open_rig(PlinthDeviceOptions options);

PlinthDeviceState state_of(Rig rig);

bool equal_bytes(PlinthBytes bytes, const char* expected, size_t length);

void test_conventions(void);
void test_memory(void);
void test_columns(void);
void test_reductions(void);
void test_large_columns(void);
void test_expressions(void);
void test_gather(void);
void test_groups(void);
void test_relational(void);
void test_histograms(void);
void test_large_histograms(void);
void test_codecs(void);
void test_parquet(void);
void test_writer(void);
void test_sources(void);
void test_lost_device(void);
