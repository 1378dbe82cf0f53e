#include "identity.h"

#include "failure.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BIT(capability) (UINT64_C(1) << (capability))
/* Debian's and Ubuntu's kernels ask for SYS_ADMIN where others take PERFMON. */
#define TO_WATCH                                                                              \
    (BIT(CAP_PERFMON) | BIT(CAP_SYS_ADMIN) | BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH) | \
     BIT(CAP_IPC_LOCK) | BIT(CAP_SYS_NICE) | BIT(CAP_KILL))
#define TO_WRITE_ANYWHERE BIT(CAP_DAC_OVERRIDE)

static bool is_assumed;
static uint64_t kept; /* of those two sets, what root had */
static char *first_folder;

static uint64_t permitted_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct halves[2] = {0};

    syscall(SYS_capget, &header, halves);
    return (uint64_t)halves[1].permitted << 32 | halves[0].permitted;
}

static bool use_capabilities(uint64_t wanted)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    uint64_t effective = wanted & kept;
    struct __user_cap_data_struct halves[2] = {
        {.effective = (uint32_t)effective, .permitted = (uint32_t)kept},
        {.effective = effective >> 32, .permitted = kept >> 32},
    };

    return syscall(SYS_capset, &header, halves) == 0;
}

static const struct passwd *find_user(const char *name)
{
    const struct passwd *user = getpwnam(name);
    guint64 id;

    return !user && g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT32, &id, NULL)
               ? getpwuid((uid_t)id)
               : user;
}

/*
 * A change of user makes a process undumpable, which would hide the program from perf until its
 * exec. The user still cannot trace the recorder, which has more capabilities.
 */
static bool become(const struct passwd *user)
{
    is_assumed = true;
    kept = permitted_capabilities() & (TO_WATCH | TO_WRITE_ANYWHERE);
    return initgroups(user->pw_name, user->pw_gid) == 0 && setgid(user->pw_gid) == 0 &&
           prctl(PR_SET_KEEPCAPS, 1) == 0 &&
           setresuid(user->pw_uid, user->pw_uid, user->pw_uid) == 0 && use_capabilities(TO_WATCH) &&
           prctl(PR_SET_DUMPABLE, 1) == 0;
}

const struct passwd *tl_identity_assume(const char *name, GError **error)
{
    const struct passwd *user = find_user(name);

    if (!user)
        tl_fail(error, "--user: there is no user called '%s'", name);
    else if (user->pw_uid != geteuid() && geteuid() != 0)
        tl_fail(error, "--user: only root can record for another user; use sudo");
    else if (user->pw_uid != geteuid() && !become(user))
        tl_fail_errno(error, "--user: cannot become %s", name);
    else
        return user;
    return NULL;
}

bool tl_identity_is_assumed(void)
{
    return is_assumed;
}

void tl_identity_drop_capabilities(void)
{
    kept = 0;
    if (is_assumed)
        use_capabilities(0);
}

static int as_root(int (*change)(const char *path), const char *path)
{
    use_capabilities(TO_WATCH | TO_WRITE_ANYWHERE);

    int result = change(path), cause = errno;

    use_capabilities(TO_WATCH);
    errno = cause;
    return result;
}

static int make_folder(const char *path)
{
    return mkdir(path, 0777);
}

int tl_identity_make_folder(const char *path)
{
    if (!is_assumed || first_folder)
        return make_folder(path);
    if (as_root(make_folder, path) != 0)
        return -1;
    first_folder = g_strdup(path);
    return 0;
}

int tl_identity_remove_folder(const char *path)
{
    return g_strcmp0(path, first_folder) == 0 ? as_root(rmdir, path) : rmdir(path);
}
