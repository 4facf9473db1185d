#include "penstock/cli/cli.h"
#include "penstock/service/process.h"

static bool open_screens(G_GNUC_UNUSED const Launch *launch, GError **error) {
    return fail(error, ERROR_USAGE, "name a command; see 'penstock --help'");
}

int main(G_GNUC_UNUSED int count, char **arguments) {
    process_start();
    return cli_run(arguments + 1, open_screens);
}
