/* A stand-in until aws/ exports it. */
#pragma once

#include "penstock/aws/s3_notification.h"

S3Notifications *s3_notifications_read(XmlTree *document);
