/* Records the programs in fixtures/languages/, and checks findings against the marks in them. */
#pragma once

#include "command.h"

#define JAVA_SOURCES TEST_SOURCE_DIR "/fixtures/languages/java"

/* These skip the test, with the reason. */
void require(bool condition, const char *reason);
void require_program(const char *name);

struct recorded {
    const char *path;
    outcome *ended;
    json_object *json;
};

void recorded_clear(struct recorded *recorded);
#define RECORDED __attribute__((cleanup(recorded_clear))) struct recorded

/* `words` are further options, and the command. */
struct recorded record_argv(int status, const char *const *words);
#define record(status, ...) record_argv(status, ARGV("--", __VA_ARGS__))
#define record_for(time, ...) record_argv(0, ARGV("--duration", time, "--", __VA_ARGS__))

/* The line must be one that the fixture marks with "cause: FUNCTION". */
void assert_is_cause(json_object *place);
/* Skips the test if other work took the cores. */
void assert_first_finding(json_object *json, const char *kind, const char *subject);

json_object *require_row(json_object *json, const char *list, const char *key, const char *value);
