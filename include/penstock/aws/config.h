/* The AWS CLI's configuration: its two files, its variables, and what they come to. Wherever a
 * profile is asked for, NULL means the one that AWS_PROFILE names, or else "default". */
#pragma once

#include "penstock/aws/client.h"

typedef struct AwsConfig AwsConfig;

AwsConfig *aws_config_new(void);
/* From ~/.aws/config and ~/.aws/credentials, or where the variables say. Either may be absent. */
AwsConfig *aws_config_load(GError **error);
void aws_config_free(AwsConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AwsConfig, aws_config_free)

typedef enum {
    AWS_CONFIG_FILE,
    AWS_CREDENTIALS_FILE
} AwsFile;

char *aws_config_file_path(AwsFile file);
/* Adds a file's text; its values win over earlier ones. An error gives the line, but never quotes
 * it. */
bool aws_config_parse(AwsConfig *config, AwsFile file, const char *text, GError **error);

/* `kind` is "profile", "sso-session" or "services". Keys are in lower case, and a nested one is
 * spelled "s3.addressing_style". Borrowed; NULL when there is none, or `config` is NULL. */
const Pairs *aws_config_section(const AwsConfig *config, const char *kind, const char *name);
const Pairs *aws_config_profile(const AwsConfig *config, const char *profile);
/* A profile as the credentials file alone has it. */
const Pairs *aws_config_credentials(const AwsConfig *config, const char *profile);
GStrv aws_config_profile_names(const AwsConfig *config);
const char *aws_config_profile_name(const char *profile);
/* Fails for a profile that was asked for, by name or by variable, and does not exist. */
bool aws_config_check_profile(const AwsConfig *config, const char *profile, GError **error);

/* A variable's value; NULL when it is unset or empty. */
const char *aws_variable(const char *name);
/* A setting that has both a variable, AWS_NAME, and a key in `profile` (or NULL), name. */
const char *aws_config_setting(const Pairs *profile, const char *name);
bool aws_config_is_on(const Pairs *profile, const char *name);
bool aws_environment_names_container(void);
/* Whether the variables alone name keys, a web identity or a container's credentials. */
bool aws_environment_has_credentials(void);
/* An absolute path, with a leading ~ expanded. */
char *aws_config_path(const char *path);

const char *aws_config_region(const AwsConfig *config, const char *profile);
/* The URL that replaces AWS's for a service such as "sqs" or "sso_oidc", or NULL. */
const char *aws_config_endpoint(const AwsConfig *config, const char *profile, const char *service);
/* Whether a service would go to AWS while others go to another server, whose keys these probably
 * are. Nothing should call such a service unasked. */
bool aws_settings_leave_out(const AwsSettings *settings, AwsService service);
/* Fills in what `settings` leaves empty, from the variables and then the profile. The strings are
 * borrowed from `config` and the environment. */
void aws_config_fill_settings(const AwsConfig *config, const char *profile, AwsSettings *settings);
