/* How an SQS message's details travel through a flow: as headers, which steps can read and change,
 * and from which a send takes them back. */
#pragma once

#include "penstock/aws/sqs.h"
#include "penstock/flow/message.h"

#define SQS_SYSTEM_HEADER_PREFIX "sqsAttr"
#define SQS_ATTRIBUTE_HEADER_PREFIX "sqsMsgAttr"

/* Without `with_attributes`, the sqsAttr* and sqsMsgAttr* headers are left out. */
Message *sqs_to_flow_message(const SqsMessage *received, bool with_attributes);
/* The attributes that sqsMessageAttributeTypes lists, with their present values. */
Attributes *sqs_attributes_from_headers(const Message *message);
