#include "../screens/screens.h"

#include "penstock/cli/cli.h"
#include "penstock/service/process.h"

int main(G_GNUC_UNUSED int count, char **arguments) {
    process_start();
    return cli_run(arguments + 1, screens_run);
}
