/* From an error to what went wrong, in the operator's terms, and what to do about it. */
#include "validate_checks.h"

#include "penstock/service/keyring.h"

enum {
    ANY_CODE = -1
};

typedef struct {
    int code;
    const char *pattern; /* in the message, which holds the server's own code; NULL for any */
    const char *cause;
    const char *fix;
} Diagnosis;

/* The first that fits is taken. */
static const Diagnosis diagnoses[] = {
    {ERROR_PROXY, NULL, "proxy",
     "Check the proxy's address and login, and that it lets this host through; or list the host "
     "in no_proxy."},
    {ERROR_CERTIFICATE, "subject name", "untrusted certificate",
     "Use the host name that the certificate was issued for."},
    {ERROR_CERTIFICATE, NULL, "untrusted certificate",
     "Set the CA bundle to a PEM file with the authority that signed it, and check that the "
     "certificate is in date."},
    {ERROR_UNREACHABLE, NULL, "unreachable host",
     "Check the endpoint and its port, and whether this network needs a proxy or VPN."},
    {ERROR_RETRY, "wrong version number|packet length too long", "wrong endpoint",
     "The server does not speak TLS on this port: try http://."},
    {ERROR_RETRY, "no answer from|the connection to", "unreachable host",
     "Check the endpoint and its port, and whether a firewall or proxy is in the way."},
    {ERROR_EXPIRED, "SSO login", "expired SSO login", "Run 'aws sso login', then try again."},
    {ERROR_EXPIRED, NULL, "expired token", "Get fresh temporary keys, and use those."},
    {ANY_CODE, "RequestTimeTooSkewed|RequestExpired|Signature (expired|not yet)", "clock skew",
     "Set this machine's clock, for example with 'timedatectl set-ntp true'."},
    {ANY_CODE, "AuthorizationHeaderMalformed|InvalidRegion|scoped to a valid region",
     "wrong region", "Set the region to the one that the server expects."},
    {ERROR_CREDENTIALS, "SignatureDoesNotMatch|InvalidSignature", "wrong secret",
     "The access key is known, but the secret key is not its own. Enter it again."},
    {ERROR_CREDENTIALS, "Invalid(AccessKeyId|ClientTokenId|Token|Security)|UnrecognizedClient",
     "unknown key",
     "Check that the access key is active and is for this server and region, and that temporary "
     "keys come with their session token."},
    {ERROR_CREDENTIALS, "MultiFactorAuthentication|MFA device", "MFA code",
     "Try again on a terminal, with a fresh code from the device."},
    {ERROR_CREDENTIALS, "sts:AssumeRole|sso:GetRoleCredentials", "denied role",
     "Check the role's name, its trust policy and external id, and that this identity may "
     "assume it."},
    {ERROR_CREDENTIALS, NULL, "no credentials",
     "Give the connection keys of its own, or a profile that the AWS CLI can use."},
    {ERROR_MISSING, NULL, "missing resource",
     "Check its name, and that it is in this account and region. A queue or topic in another "
     "region works by its ARN."},
    {ERROR_DENIED, NULL, "denied action", "Allow that action to this identity."},
    {ERROR_THROTTLED, NULL, "throttled", "Try again in a while."},
    {ANY_CODE, NULL, "server error", "Check that the endpoint offers this service."},
};

static const Diagnosis keyring_diagnoses[] = {
    [KEYRING_ABSENT] = {.cause = "no keyring",
                        .fix = "Use a profile or the environment, or type the secret into the "
                               "screens, which can hold it until exit."},
    [KEYRING_LOCKED] = {.cause = "keyring locked", .fix = "Unlock the keyring, then try again."},
    [KEYRING_ENTRY_MISSING] = {.cause = "secret missing",
                               .fix = "Edit the connection, and enter the secret again."},
};

static const Diagnosis *diagnose(const GError *error) {
    if (keyring_trouble(error) != KEYRING_FINE) {
        return &keyring_diagnoses[keyring_trouble(error)];
    }
    const Diagnosis *diagnosis = diagnoses;
    while ((diagnosis->code != ANY_CODE && !error_is(error, diagnosis->code)) ||
           (diagnosis->pattern &&
            !g_regex_match_simple(diagnosis->pattern, error->message, G_REGEX_RAW, 0))) {
        diagnosis++;
    }
    return diagnosis;
}

/* An error ends in a fix of its own, after the cause in brackets. The check has a fuller one. */
static char *without_fix(const char *message) {
    const char *end = g_strrstr(message, "); ");
    return end ? g_strndup(message, (gsize)(end + 1 - message)) : g_strdup(message);
}

void check_fail(Check *check, const GError *error) {
    const Diagnosis *diagnosis = diagnose(error);
    g_autofree char *detail = without_fix(error->message);
    check_conclude(check, CHECK_FAILED, "%s", detail);
    check_advise(check, diagnosis->cause, "%s", diagnosis->fix);
}
