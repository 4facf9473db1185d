#include "penstock/aws/chain.h"
CredentialProvider *credential_provider_new_chain(G_GNUC_UNUSED const AwsConfig *config,
                                                  G_GNUC_UNUSED const char *profile,
                                                  G_GNUC_UNUSED const AwsSettings *settings) {
    return credential_provider_new_environment();
}
CredentialProvider *credential_provider_new_role(CredentialProvider *source,
                                                 G_GNUC_UNUSED const Role *role,
                                                 G_GNUC_UNUSED const AwsSettings *settings) {
    return source;
}
