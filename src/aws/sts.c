#include "penstock/aws/sts.h"

char *sts_caller_arn(AwsClient *client, GCancellable *cancellable, GError **error) {
    AwsCall call = {.service = AWS_STS,
                    .operation = "GetCallerIdentity",
                    .pace = AWS_PACE_QUICK,
                    .harmless = true};
    g_autoptr(XmlTree) reply = aws_form_call(client, &call, NULL, cancellable, error);
    const char *arn = xml_text(reply, "GetCallerIdentityResult/Arn");
    if (reply && arn == NULL) {
        fail(error, ERROR_UNSUPPORTED, "sts:GetCallerIdentity: the reply names no identity");
    }
    return g_strdup(arn);
}
