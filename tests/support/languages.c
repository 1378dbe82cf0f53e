#include "languages.h"

#include "testing.h"

#include <stdio.h>

void require(bool condition, const char *reason)
{
    if (!condition) {
        printf("skipped: %s\n", reason);
        skip();
    }
}

void require_program(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    g_autofree char *reason = g_strconcat(name, " is not installed", NULL);

    require(path, reason);
}

void recorded_clear(struct recorded *recorded)
{
    outcome_destroy(recorded->ended);
    json_object_put(recorded->json);
}

struct recorded record_argv(int status, const char *const *words)
{
    struct recorded recorded = {.path = fresh_path()};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    require_scheduler("switches");
    require_two_cores();
    g_strv_builder_add_many(builder, THREADLANE, "record", "-o", recorded.path, "--scheduler",
                            "switches", NULL);
    g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) argv = g_strv_builder_end(builder);

    recorded.ended = run_argv((const char *const *)argv);
    assert_status(recorded.ended, status);
    recorded.json = report(recorded.path);
    return recorded;
}

void assert_is_cause(json_object *place)
{
    const char *file = json_text(place, "/file");
    g_autofree char *path =
        g_path_is_absolute(file) ? g_strdup(file) : g_build_filename(JAVA_SOURCES, file, NULL);
    g_autofree char *text = NULL;
    g_autofree char *mark = g_strconcat("cause: ", json_text(place, "/function"), NULL);

    assert_true(g_file_get_contents(path, &text, NULL, NULL));

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    assert_in_range(json_int(place, "/line"), 1, g_strv_length(lines));
    assert_contains(lines[json_int(place, "/line") - 1], mark);
}

void assert_first_finding(json_object *json, const char *kind, const char *subject)
{
    json_object *findings = json_at(json, "/findings");

    require(!g_str_equal(json_text(json, "/verdict/kind"), "busy_machine"),
            "other work took the cores");
    if (json_object_array_length(findings) == 0 ||
        !g_str_equal(json_text(findings, "/0/kind"), kind))
        fail_msg("no %s leads %s; %s", kind, json_object_to_json_string(findings),
                 json_text(json, "/verdict/message"));
    assert_contains(json_text(findings, "/0/subject"), subject);
    assert_is_cause(json_at(findings, "/0"));
}

json_object *require_row(json_object *json, const char *list, const char *key, const char *value)
{
    json_object *row = json_row(json_at(json, list), key, value);

    if (!row)
        fail_msg("no row of %s has the %s %s", list, key, value);
    return row;
}
