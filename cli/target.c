#include "target.h"

#include "tracer/record/system/failure.h"
#include "tracer/record/system/identity.h"

#include <sys/wait.h>
#include <unistd.h>

void tl_target_clear(struct tl_target *target)
{
    g_free(target->name);
    g_free(target->program);
    g_free(target->arguments);
    g_strfreev(target->command);
    g_free(target->directory);
    g_strfreev(target->environment);
    g_free(target->output_pattern);
    g_free(target->before);
    g_free(target->after);
    g_free(target->folder);
}

static char *whole_path(const char *folder, const char *path)
{
    g_autofree char *here = folder ? g_strdup(folder) : g_get_current_dir();

    if (g_path_is_absolute(path))
        return g_strdup(path);
    return g_build_filename(here, g_str_has_prefix(path, "./") ? path + 2 : path, NULL);
}

bool tl_target_set_command(struct tl_target *target, char *const *typed, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) arguments = NULL;
    const char *program = *typed ?: target->program;

    if (!program)
        return !target->folder || tl_fail(error, "no key 'program' says what to run; add one, or "
                                                 "end the command with -- PROGRAM");
    if (!*typed && target->arguments &&
        !g_shell_parse_argv(target->arguments, NULL, &arguments, error)) {
        g_prefix_error(error, "'arguments': ");
        return false;
    }
    /* A path that was typed means what it does in the user's shell. */
    g_autofree char *path = target->directory && strchr(program, '/')
                                ? whole_path(*typed ? NULL : target->directory, program)
                                : g_strdup(program);

    g_strv_builder_add(words, path);
    if (*typed || arguments)
        g_strv_builder_addv(words, (const char **)(*typed ? typed + 1 : arguments));
    target->command = g_strv_builder_end(words);
    return true;
}

/* A value that the saved settings gave stays. */
static void replace_inherited(struct tl_target *target, const char *variable, const char *value)
{
    if (g_strcmp0(g_environ_getenv(target->environment, variable), g_getenv(variable)) == 0)
        target->environment = g_environ_setenv(target->environment, variable, value, true);
    g_setenv(variable, value, true);
}

bool tl_target_run_as(struct tl_target *target, const char *name, GError **error)
{
    const struct passwd *user = tl_identity_assume(name, error);

    if (!user || !tl_identity_is_assumed())
        return user;
    target->environment = target->environment ?: g_get_environ();
    replace_inherited(target, "HOME", user->pw_dir);
    replace_inherited(target, "USER", user->pw_name);
    replace_inherited(target, "LOGNAME", user->pw_name);
    return true;
}

/* Standard output is the program's alone, and so is standard input, for which GLib gives /dev/null.
 */
static void send_output_to_errors(void *unused G_GNUC_UNUSED)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

static bool run_hook(const struct tl_target *target, const char *key, char *script,
                     GStrv environment, GError **error)
{
    int status;

    if (!g_spawn_sync(target->folder, (char *[]){"/bin/sh", "-c", script, NULL}, environment,
                      G_SPAWN_DEFAULT, send_output_to_errors, NULL, NULL, NULL, &status, error))
        return false;
    return status == 0 ||
           tl_fail(error, "the '%s' command failed with status %d: %s", key,
                   WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), script);
}

static char *find_on_own_path(const struct tl_target *target, const char *search_path)
{
    g_auto(GStrv) folders = g_strsplit(search_path, ":", -1);

    for (char **folder = folders; *folder; folder++) {
        g_autofree char *given = g_build_filename(*folder, target->command[0], NULL);
        g_autofree char *path = whole_path(target->directory, given);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

bool tl_target_begin(const struct tl_target *target, GError **error)
{
    return !target->before ||
           run_hook(target, "before", target->before, target->environment, error);
}

GStrv tl_target_locate(const struct tl_target *target, GError **error)
{
    const char *search_path = g_environ_getenv(target->environment, "PATH");

    if (!target->command)
        return g_new0(char *, 1);
    if (target->directory && (access(target->directory, X_OK) != 0 ||
                              !g_file_test(target->directory, G_FILE_TEST_IS_DIR))) {
        tl_fail(error, "the directory %s does not exist, or cannot be entered", target->directory);
        return NULL;
    }

    g_auto(GStrv) command = g_strdupv(target->command);

    if (!search_path || strchr(command[0], '/') || g_strcmp0(search_path, g_getenv("PATH")) == 0)
        return g_steal_pointer(&command);

    char *path = find_on_own_path(target, search_path);

    if (!path) {
        g_set_error(error, TL_RECORD_ERROR, TL_RECORD_NOT_FOUND,
                    "cannot run %s: it is not on the saved PATH, %s", command[0], search_path);
        return NULL;
    }
    g_free(command[0]);
    command[0] = path;
    return g_steal_pointer(&command);
}

bool tl_target_finish(const struct tl_target *target, const char *recording, int status,
                      GError **error)
{
    if (!target->after)
        return true;

    g_autofree char *path = recording ? whole_path(NULL, recording) : g_strdup("");
    g_autofree char *number = g_strdup_printf("%d", status);
    g_auto(GStrv) environment = g_strdupv(target->environment);

    environment = g_environ_setenv(environment, "THREADLANE_RECORDING", path, true);
    environment = g_environ_setenv(environment, "THREADLANE_STATUS", number, true);
    return run_hook(target, "after", target->after, environment, error);
}
