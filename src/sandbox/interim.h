/* Stand-ins until aws/ exports these two. */
#pragma once

#include "penstock/aws/s3_checksum.h"
#include "penstock/aws/s3_notification.h"

char *s3_checksum_finish(S3Checksum *sum);
S3Notifications *s3_notifications_read(XmlTree *document);
