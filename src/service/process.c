#include "penstock/service/process.h"

#include "penstock/net/http.h"

#include <libxml/parser.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>

void process_start(void) {
    /* Only the character set follows the locale: numbers and dates go on the wire. */
    setlocale(LC_CTYPE, "");
    signal(SIGPIPE, SIG_IGN);

    /* Hundreds of connections in flight need more than the usual 1,024 descriptors. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    http_start();
    xmlInitParser();
}
