#include "penstock/service/process.h"

#include "penstock/net/http.h"

#include <libxml/parser.h>
#include <locale.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <sys/resource.h>

void process_start(void) {
    /* Only the character set follows the locale: numbers and dates go on the wire. */
    setlocale(LC_CTYPE, "");
    /* A write that cannot be made is an error to report and tidy up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Most of our threads wait, so more arenas than cores would only strand freed memory. */
    mallopt(M_ARENA_MAX, (int)g_get_num_processors());

    /* Hundreds of connections in flight need more than the usual 1,024 descriptors. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    /* Idle worker threads outlive main(), so OpenSSL must not be torn down under them. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    http_start();
    xmlInitParser();
}
