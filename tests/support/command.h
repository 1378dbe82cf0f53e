/*
 * Runs programs as a user would, in a scratch folder that is removed when the test program ends.
 * Returned paths last as long as the test program.
 */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>

#define THREADLANE (TEST_BUILD_DIR "/bin/threadlane")
#define FIXTURE(name) (TEST_BUILD_DIR "/fixtures/" name)
#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct outcome {
    int status; /* as a shell gives it */
    char *out, *err;
} outcome;

void outcome_destroy(struct outcome *ended);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(outcome, outcome_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* A path in the scratch folder, which anyone may write to. */
const char *scratch_path(const char *name);
/* The same, for a name that no earlier call returned. */
const char *fresh_path(void);

/* A program that is still running after a minute is killed. */
struct outcome *run_argv(const char *const *argv);
#define run(...) run_argv(ARGV(__VA_ARGS__))

/* Under root, runs as nobody, on copies of the files that it names in the build folder. */
struct outcome *run_unprivileged_argv(const char *const *argv);
#define run_unprivileged(...) run_unprivileged_argv(ARGV(__VA_ARGS__))

/* Shows the program's standard error if the status is another. */
void assert_status(const struct outcome *ended, int status);
void assert_contains(const char *text, const char *part);

/* Skips the test, with the reason, unless this machine allows that scheduler source. */
void require_scheduler(const char *source);

/* Keeps this process and its children to two cores, for which fixtures are made; or skips the test.
 */
void require_two_cores(void);

/* Parses text that must be JSON. */
json_object *json_of(const char *text);
/* `threadlane report --format json ARGUMENT...`, which must succeed. */
json_object *report_argv(const char *const *arguments);
#define report(...) report_argv(ARGV(__VA_ARGS__))

/* The value at a JSON pointer such as "/locks/0/name", which must exist. NULL is JSON's null. */
json_object *json_at(json_object *root, const char *pointer);
int64_t json_int(json_object *root, const char *pointer);
const char *json_text(json_object *root, const char *pointer);
/* The first row of a list whose member `key` reads as `value`, or NULL. */
json_object *json_row(json_object *list, const char *key, const char *value);
