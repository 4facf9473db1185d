/* Everything that a screen is built from. All of it belongs to the UI thread, unless a function
 * says otherwise. Start with screen.h. */
#pragma once

#include "penstock/base/text.h"
#include "penstock/tui/chart.h"
#include "penstock/tui/dialog.h"
#include "penstock/tui/draw.h"
#include "penstock/tui/editor.h"
#include "penstock/tui/form.h"
#include "penstock/tui/picker.h"
#include "penstock/tui/screen.h"
#include "penstock/tui/table.h"
#include "penstock/tui/task.h"
#include "penstock/tui/ui.h"
#include "penstock/tui/viewer.h"
