#include "keyring.h"

#include "penstock/base/pairs.h"

#include <signal.h>

#define SERVICE "org.freedesktop.secrets"
#define SERVICE_PATH "/org/freedesktop/secrets"
#define COLLECTION_PATH SERVICE_PATH "/collection/login"

static Process *daemon_process;
static GDBusConnection *bus;
static bool locked;

static bool accepts_connections(void *address) {
    g_autoptr(GIOStream) stream = g_dbus_address_get_stream_sync(address, NULL, NULL, NULL);
    return stream != NULL;
}

/* It has no service files, so nothing else can be started through it. */
static const char *start_bus(const char *name) {
    const char *address = format_text("unix:path=%s", scratch_path(name));
    const char *config = scratch_file(
        format_text("%s.conf", name),
        format_text("<busconfig><type>session</type><listen>%s</listen><policy context='default'>"
                    "<allow send_destination='*' eavesdrop='true'/><allow eavesdrop='true'/>"
                    "<allow own='*'/></policy></busconfig>",
                    address));
    static Process *buses[2];
    buses[buses[0] != NULL] =
        process_spawn(ARGUMENTS("dbus-daemon", "--nofork", "--config-file", config), NULL, NULL);
    wait_until(accepts_connections, (void *)address, "the bus");
    return address;
}

static GVariant *call(const char *path, const char *interface, const char *method,
                      GVariant *arguments, GError **error) {
    return g_dbus_connection_call_sync(bus, SERVICE, path, interface, method, arguments, NULL,
                                       G_DBUS_CALL_FLAGS_NO_AUTO_START, G_MAXINT, NULL, error);
}

static GVariant *property(const char *path, const char *kind, const char *name) {
    const char *interface = format_text("org.freedesktop.Secret.%s", kind);
    g_autoptr(GVariant) reply = call(path, "org.freedesktop.DBus.Properties", "Get",
                                     g_variant_new("(ss)", interface, name), NULL);
    GVariant *value = NULL;
    if (reply) {
        g_variant_get(reply, "(v)", &value);
    }
    return value;
}

static bool is_unlocked(G_GNUC_UNUSED void *data) {
    g_autoptr(GVariant) value = property(COLLECTION_PATH, "Collection", "Locked");
    return value && !g_variant_get_boolean(value);
}

void use_keyring(void) {
    static const char *address;
    if (address == NULL) {
        address = start_bus(".keyring-bus");
        MUST(bus = g_dbus_connection_new_for_address_sync(
                 address,
                 G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                     G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                 NULL, NULL, &must));
    }
    g_setenv("DBUS_SESSION_BUS_ADDRESS", address, TRUE);
    /* With no screen to prompt on, the way to unlock it is to start it again. */
    if (locked) {
        process_signal(daemon_process, SIGKILL);
        process_finish(g_steal_pointer(&daemon_process));
        locked = false;
    }
    if (daemon_process == NULL) {
        daemon_process = process_spawn(
            ARGUMENTS("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"),
            "made-up-password", ARGUMENTS(format_text("XDG_RUNTIME_DIR=%s", g_get_home_dir())));
        wait_until(is_unlocked, NULL, "the keyring");
    }
    /* A test that was skipped or failed may have left it frozen. */
    test_keyring_freeze(false);
}

void use_no_keyring(void) {
    g_setenv("DBUS_SESSION_BUS_ADDRESS", format_text("unix:path=%s", scratch_path("no-bus")), TRUE);
}

void use_empty_bus(void) {
    static const char *address;
    address = address ? address : start_bus(".empty-bus");
    g_setenv("DBUS_SESSION_BUS_ADDRESS", address, TRUE);
}

void test_keyring_lock(void) {
    g_autoptr(GVariant) reply = NULL;
    MUST(reply = call(SERVICE_PATH, "org.freedesktop.Secret.Service", "Lock",
                      g_variant_new("(^ao)", ARGUMENTS(COLLECTION_PATH)), &must));
    locked = true;
}

void test_keyring_freeze(bool frozen) {
    process_signal(daemon_process, frozen ? SIGSTOP : SIGCONT);
}

static GStrv item_paths(void) {
    g_autoptr(GVariant) reply = NULL;
    MUST(reply = call(COLLECTION_PATH, "org.freedesktop.Secret.Collection", "SearchItems",
                      g_variant_new("(a{ss})", NULL), &must));
    GStrv paths = NULL;
    g_variant_get(reply, "(^ao)", &paths);
    return paths;
}

const char *test_keyring_labels(void) {
    g_auto(GStrv) paths = item_paths();
    g_autoptr(Pairs) labels = pairs_new();
    for (char **path = paths; *path; path++) {
        g_autoptr(GVariant) label = property(*path, "Item", "Label");
        pairs_add(labels, g_variant_get_string(label, NULL), "");
    }
    pairs_sort(labels);
    const char *text = "";
    PAIRS_FOR_EACH (label, labels) {
        text = format_text("%s%s\n", text, label->name);
    }
    return text;
}

void test_keyring_clear(void) {
    g_auto(GStrv) paths = item_paths();
    for (char **path = paths; *path; path++) {
        g_autoptr(GVariant) reply = NULL;
        MUST(reply = call(*path, "org.freedesktop.Secret.Item", "Delete", NULL, &must));
    }
}

static void search_folder(const char *folder, const char *secret) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_regex_match_simple("^(\\.aws|inputs|\\.minio.*|\\d+\\.in)$", name, 0, 0)) {
            continue;
        }
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *content = NULL;
        gsize size = 0;
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            search_folder(path, secret);
        } else if (g_file_get_contents(path, &content, &size, NULL) &&
                   memmem(content, size, secret, strlen(secret))) {
            fail_msg("the secret %s is in %s:\n%.2000s", secret, path, content);
        }
    }
}

void assert_never_leaked(const char *secret) {
    search_folder(g_get_home_dir(), secret);
}
