/* SNS's operations. Each runs under the messaging lock, and writes the inside of its result. */
#pragma once

#include "topic.h"

#define refuse_parameter(exchange, ...) refuse(exchange, 400, "InvalidParameter", __VA_ARGS__)

/* The parameters below "LIST.NUMBER.", with that start cut off; NULL when there are none. */
Pairs *form_entry(const Pairs *form, const char *list, int number);

bool sns_serve_publish(Exchange *exchange, Topic *topic);
bool sns_serve_publish_batch(Exchange *exchange, Topic *topic);
