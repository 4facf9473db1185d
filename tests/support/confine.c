#include "confine.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool write_setting(const char *path, const char *text) {
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool written = file >= 0 && write(file, text, strlen(text)) >= 0;
    close(file);
    return written;
}

static bool leave_network(void) {
    const char *user = format_text("%1$u %1$u 1", getuid());
    const char *group = format_text("%1$u %1$u 1", getgid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0 ||
        !write_setting("/proc/self/setgroups", "deny") ||
        !write_setting("/proc/self/uid_map", user) || !write_setting("/proc/self/gid_map", group)) {
        return false;
    }
    int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    bool up = ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
    close(control);
    return up;
}

static bool allow(int rules, const char *path, guint64 access) {
    struct landlock_path_beneath_attr rule = {access, open(path, O_PATH | O_CLOEXEC)};
    bool added = syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
    close(rule.parent_fd);
    return added;
}

static bool forbid_changes(void) {
    const guint64 writing = LANDLOCK_ACCESS_FS_WRITE_FILE;
    const guint64 changes =
        writing | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
        LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM |
        LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_REFER;
    struct landlock_ruleset_attr handled = {.handled_access_fs = changes};
    int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    bool confined = rules >= 0 && allow(rules, g_get_home_dir(), changes) &&
                    allow(rules, "/dev/null", writing) && allow(rules, "/dev/tty", writing) &&
                    allow(rules, "/dev/ptmx", writing) && allow(rules, "/dev/pts", writing) &&
                    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                    syscall(SYS_landlock_restrict_self, rules, 0) == 0;
    close(rules);
    return confined;
}

bool confine_to_scratch(void) {
    return leave_network() && forbid_changes();
}
