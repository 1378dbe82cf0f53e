/*
 * LTTNG_HOME is enough for an ordinary user. Root's daemon and liblttng-ctl ignore it, and use
 * fixed paths. So root gets a mount namespace in which those paths lead to the private folder or,
 * where it may not mount (as in a container), becomes another user.
 */
#include "isolation.h"

#include "tracer/record/system/failure.h"

#include <fcntl.h>
#include <grp.h>
#include <lttng/ust-ctl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_RUN_FOLDER "/var/run/lttng"
/* Reserved by Debian and systemd, so no account has it, yet within the ids that containers map. */
#define SPARE_ID 65533

static bool borrowed_identity;

/* LTTng-UST stays off without this flag. A user's daemon makes it, but an isolated root's cannot.
 */
static void make_roots_flag(void)
{
    int fd = shm_open("/" LTTNG_UST_WAIT_FILENAME "-0", O_RDWR | O_CREAT | O_EXCL, 0640);

    if (fd >= 0) {
        posix_fallocate(fd, 0, getpagesize());
        close(fd);
    }
}

/*
 * The whole of /var/run is covered, since a mount on the system daemon's folder would vanish when
 * that daemon removes it. /dev/shm holds the flag by which that daemon calls its applications.
 */
static bool mount_private_paths(const char *run_folder)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
        return false;

    int fd = open(run_folder, O_PATH | O_CLOEXEC);
    g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", fd);
    bool mounted = mount("tmpfs", "/var/run", "tmpfs", 0, NULL) == 0 &&
                   mkdir(SYSTEM_RUN_FOLDER, 0755) == 0 &&
                   mount(source, SYSTEM_RUN_FOLDER, NULL, MS_BIND, NULL) == 0 &&
                   mount("tmpfs", "/dev/shm", "tmpfs", 0, NULL) == 0;

    close(fd);
    return mounted;
}

/* Root stays the saved user id, which the daemon's exec drops. */
static bool borrow_identity(const char *run_folder)
{
    borrowed_identity = true;
    return chown(run_folder, SPARE_ID, SPARE_ID) == 0 && chown(".", SPARE_ID, SPARE_ID) == 0 &&
           setgroups(0, NULL) == 0 && setresgid(SPARE_ID, SPARE_ID, getgid()) == 0 &&
           setresuid(SPARE_ID, SPARE_ID, 0) == 0;
}

bool tl_isolation_enter(const char *home, GError **error)
{
    g_autofree char *run_folder = g_build_filename(home, ".lttng", NULL);

    g_setenv("LTTNG_HOME", home, true);
    if (mkdir(run_folder, 0700) != 0)
        return tl_fail_errno(error, "cannot create %s", run_folder);
    if (getuid() != 0)
        return true;
    /* Root's program may become another user, and must still reach the applications' socket. */
    chmod(home, 0711);
    chmod(run_folder, 0711);
    make_roots_flag();
    return mount_private_paths(run_folder) || borrow_identity(run_folder) ||
           tl_fail_errno(error, "root may neither mount nor change its user id here");
}

bool tl_isolation_leave(void)
{
    gid_t real, effective, saved;

    return !borrowed_identity || (getresgid(&real, &effective, &saved) == 0 &&
                                  setresuid(0, 0, 0) == 0 && setgid(saved) == 0);
}
