// Declares test cases. Each runs in a process of its own, since many must abort.
#pragma once

#include <source_location>
#include <string_view>
#include <vector>

struct Case {
  const char* name;
  void (*body)();
  const char* environment = "";
  bool must_die = false;
  std::vector<std::string_view> must_print = {};
};

bool add_case(Case test);

void expect(bool condition, std::source_location site = std::source_location::current());

// The remaining arguments are fields of `Case`.
#define CASE(id, ...)                                                              \
  static void id();                                                                \
  static const bool added_##id = add_case({.name = #id, .body = id, __VA_ARGS__}); \
  static void id()

// A case that the simulator must stop, with a report that holds each of the given texts.
#define FAULT(id, ...) CASE(id, .must_die = true, .must_print = {__VA_ARGS__})

// The same for one that only the strict simulator must stop.
constexpr char kStrict[] = "PLINTH_SIM_STRICT=1";
#define STRICT_FAULT(id, ...) CASE(id, .environment = kStrict, .must_die = true, .must_print = {__VA_ARGS__})
