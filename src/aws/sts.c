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

Credentials *sts_assume_role(AwsClient *client, const Pairs *form, GCancellable *cancellable,
                             GError **error) {
    bool web = pairs_get(form, "WebIdentityToken") != NULL;
    AwsCall call = {.service = AWS_STS,
                    .operation = web ? "AssumeRoleWithWebIdentity" : "AssumeRole",
                    .resource = pairs_get(form, "RoleArn"),
                    .pace = AWS_PACE_QUICK,
                    .harmless = true,
                    .anonymous = web};
    g_autoptr(XmlTree) reply = aws_form_call(client, &call, form, cancellable, error);
    g_autofree char *path = g_strconcat(call.operation, "Result/Credentials", NULL);
    const XmlElement *keys = xml_find(reply, path);
    const char *access_key = xml_text(keys, "AccessKeyId");
    const char *secret_key = xml_text(keys, "SecretAccessKey");
    if (access_key && secret_key) {
        return credentials_new(access_key, secret_key, xml_text(keys, "SessionToken"),
                               aws_parse_time(xml_text(keys, "Expiration")));
    }
    if (reply) {
        fail(error, ERROR_UNSUPPORTED, "sts:%s: the reply holds no keys", call.operation);
    }
    return NULL;
}
